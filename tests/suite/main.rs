//! Every test that needs no Hadoop, in one executable so that it is linked once.

mod bad_days;
mod bad_input;
mod faults;
mod hints;
mod join_map;
mod limits;
mod manual;
mod mapfile;
mod merge;
mod mrjoin_plan;
mod mrjoin_run;
mod options;
mod oracle;
mod ordinary;
mod public_data;
mod reduce_side;
mod sandbox;
mod scanner;
mod seqfile;
mod sort;
mod source;
mod stored;
mod strategies;
mod stream_run;
mod tasks;
mod text;
