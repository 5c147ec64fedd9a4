//! The `mapfile` command and the lookup join. tests/hadoop exchanges files with Java.

use crate::sandbox::Sandbox;

const DEPARTMENTS: &str = "d005\tDevelopment / d001\tMarketing / d002\tFinance / d003\tHuman Resources / d004\tProduction / \
                           d006\tQuality Management / d007\tSales / d008\tResearch / d009\tCustomer Service";

/// With `R` built into the MapFile `M`.
fn built(left: &str, right: &str, options: &str) -> Sandbox {
    let sandbox = Sandbox::with(left, right);
    sandbox.run(&format!("mrjoin mapfile build R M {options}")).succeeds();
    sandbox
}

#[test]
fn the_departments_have_hadoops_offsets() {
    let sandbox = built("", DEPARTMENTS, "--compression record --index-interval 1 --no-metadata");
    sandbox.run("ls M").gives("data / index");
    sandbox
        .run("mrjoin mapfile cat M/index | cut -f2 | paste -sd,")
        .gives("121,152,181,218,250,283,323,350,380");
    sandbox
        .run("mrjoin mapfile get M d003 d000 d0031 d001")
        .gives("d003\tHuman Resources / d001\tMarketing")
        .says(&["2 keys found nothing"]);
    let info = sandbox.run("mrjoin mapfile info M").text();
    for line in [
        "Compression:    record",
        "DefaultCodec",
        "Records:        9",
        "Last key:       `d009`",
        "Index entries:  9",
    ] {
        assert!(info.contains(line), "{info}");
    }
}

#[test]
fn get_returns_every_value_in_the_order_asked() {
    for storage in ["", "--compression record", "--codec zstd --block-size 10"] {
        let sandbox = built(
            "b /  / a\r / b",
            "b,2 / a,1 / b,3 / b,4",
            &format!("--index-interval 2 {storage}"),
        );
        for every in [1, 2, 9] {
            sandbox
                .run(&format!(
                    "mrjoin mapfile get M --index-every {every} < L | cut -f2 | paste -sd,"
                ))
                .gives("2,3,4,1,2,3,4");
        }
    }
}

#[test]
fn closest_keys_and_ranges() {
    let sandbox =
        built("", "10,a / 9,b / -5,c / 20,d / 10,e", "--key-type vint --index-interval 2");
    sandbox
        .run("mrjoin mapfile get M --closest before 15 -9 9 99")
        .gives("10\ta / 10\te / 9\tb / 20\td");
    sandbox.run("mrjoin mapfile get M --closest after 15 -9 9 99").gives("20\td / -5\tc / 9\tb");
    sandbox.run("mrjoin mapfile get M --from -4 --to 10").gives("9\tb / 10\ta / 10\te");
    sandbox
        .run("mrjoin mapfile get M --to 0; mrjoin mapfile get M --from 11")
        .gives("-5\tc / 20\td");
    sandbox
        .run("echo x | mrjoin mapfile get M")
        .fails(1, &["stdin, line 1", "`x` is no VIntWritable"]);
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    let sandbox = built("", "a,1 / c,2", "");
    for (command, options) in [
        ("get M --closest before --from b", ["--closest", "--from"]),
        ("get M --closest after --to b", ["--closest", "--to"]),
    ] {
        sandbox.run(&format!("mrjoin mapfile {command}")).fails(2, &options);
    }
    sandbox.run("ls -A").gives("L / M / R");
}

#[test]
fn an_option_without_effect_is_named() {
    let sandbox = built("", "a,1", "");
    let run = |command: &str| sandbox.run(&format!("rm -rf N; mrjoin mapfile {command}"));
    for (command, option, output) in [
        ("build R N --compression none --codec zstd", "--codec", ""),
        ("pack M N --codec zlib --compression none", "--codec", ""),
        ("build R N --block-size 1k", "--block-size", ""),
        ("build R N --block-size 1k --compression record --codec lz4", "--block-size", ""),
        ("pack M N --block-size 1k --compression none", "--block-size", ""),
        ("build R N --delimiter none --trailing-delimiter", "--trailing-delimiter", ""),
        ("get M a --raw --values", "--raw", "1"),
        ("cat M --raw --values", "--raw", "1"),
    ] {
        let outcome = run(command);
        assert_eq!(outcome.says(&[&format!("{option} has no effect")]).text(), output);
    }
    for command in [
        "build R N --block-size 1k --codec lz4",
        "build R N --block-size 1k --compression block",
        "get M a --raw",
        "cat M --values",
    ] {
        assert!(!run(command).succeeds().messages().contains("has no effect"), "{command}");
    }
}

#[test]
fn a_build_that_fails_leaves_nothing_and_replaces_nothing() {
    let sandbox = built("", "1,a / x,b", "");
    sandbox
        .run("mrjoin mapfile build R N --key-type int")
        .fails(1, &["R, line 2", "`x` is no IntWritable"]);
    sandbox.run("mrjoin mapfile build R N --key 3").fails(1, &["give --delimiter"]);
    sandbox.run("mrjoin mapfile build R M").fails(1, &["already exists"]);
    sandbox.run("ls -A").gives("L / M / R");
}

#[test]
fn a_build_sorts_beyond_its_memory() {
    let script = "seq 200000 | sed 's/$/,v/' | tac | mrjoin mapfile build - M --key-type long --memory 100k; mrjoin mapfile cat M | cut -f1 | cmp - <(seq 200000)";
    Sandbox::new().run(script).gives("").says(&["wrote 200000 records"]);
}

#[test]
fn a_jobs_folder_reads_as_one() {
    let sandbox = Sandbox::with("c,1 / a,2 / z,3", "a\tx / b\ty / c\tz / d\tw");
    let job = "stream-run -input R -output M -mapper cat -reducer cat -numReduceTasks 7 -outputformat org.apache.hadoop.mapred.MapFileOutputFormat";
    sandbox.run(job).succeeds();
    sandbox.run("mrjoin mapfile get M d a").gives("d\tw / a\tx");
    sandbox
        .run("mrjoin mapfile get 'M/part-*' --from b; mrjoin mapfile get M --closest before bb")
        .gives("b\ty / c\tz / d\tw / b\ty");
    sandbox.run("mrjoin mapfile cat M").gives_in_any_order("a\tx / b\ty / c\tz / d\tw");
    sandbox.run("join-map --right M --type left < L").gives("c,1,z / a,2,x / z,3,");
}

#[test]
fn pack_and_unpack_give_the_same_files() {
    let sandbox = Sandbox::new()
        .file("in/a b", b"\0\xff\n")
        .file("in/.hidden", "")
        .file("in/deep/er", "text");
    sandbox
        .run(
            "mrjoin mapfile pack in M --codec lz4 && mrjoin mapfile unpack M out && diff -r in out",
        )
        .gives("");
    assert_eq!(sandbox.run("mrjoin mapfile get M 'a b' --values").stdout, b"\0\xff\n");
    sandbox
        .run("mrjoin mapfile get M deep/er; mrjoin mapfile get M deep/er --raw")
        .gives("deep/er\t74 65 78 74 / deep/er\ttext");
    sandbox.run("mrjoin mapfile unpack M out").fails(1, &["already exists"]);
}

#[test]
fn unpacking_never_writes_outside_its_folder() {
    for name in ["../outside", "a/../../outside", "$PWD/outside", "."] {
        let sandbox = Sandbox::new();
        sandbox
            .run(&format!(
                "printf '%s\\tx\\n' {name} | mrjoin mapfile build - M; mrjoin mapfile unpack M out"
            ))
            .fails(1, &["no path inside the folder"]);
        sandbox.run("ls -A").gives("M");
    }
    built("", "a,1 / a,2", "").run("mrjoin mapfile unpack M out").fails(1, &["`a`", "exists"]);
}

#[test]
fn fix_rebuilds_an_index_that_is_missing_or_another_files() {
    for storage in ["", "--codec snappy --block-size 20"] {
        let sandbox = built("", DEPARTMENTS, &format!("--index-interval 2 {storage}"));
        let index = sandbox.run("mrjoin mapfile cat M/index").text();
        sandbox
            .run("rm M/index; mrjoin mapfile get M d009")
            .fails(1, &["has no index", "mrjoin mapfile fix"]);
        let other = format!(
            "sed 's/\\t/\\t+/' R | head -8 | mrjoin mapfile build - N --index-interval 2 {storage}; cp N/index M/; mrjoin mapfile get M d009"
        );
        sandbox.run(&other).fails(1, &["does not fit M/data", "offset"]);
        assert_eq!(
            sandbox
                .run("touch M/.index.crc; mrjoin mapfile fix M --index-interval 2; mrjoin mapfile cat M/index")
                .text(),
            index
        );
        sandbox.run("ls -A M").gives("data / index");
    }
}

#[test]
fn a_cut_file_names_itself_and_the_offset() {
    let sandbox =
        built("d009", DEPARTMENTS, "--compression record --index-interval 1 --no-metadata");
    sandbox.run("truncate -s 390 M/data").succeeds();
    for command in [
        "mrjoin mapfile cat M",
        "mrjoin mapfile get M d009",
        "mrjoin mapfile info M",
        "mrjoin mapfile fix M",
        "join-map --right M < L",
    ] {
        sandbox.run(command).fails(1, &["M/data, offset 380", "cut short"]);
    }
    sandbox
        .run("truncate -s 350 M/data; mrjoin mapfile get M d001")
        .fails(1, &["has the offset 350, but the data ends"]);
    sandbox.run("mrjoin mapfile cat R").fails(1, &["R, offset 0", "not a SequenceFile"]);
}

#[test]
fn a_huge_length_is_refused_before_it_is_allocated() {
    let sandbox = built("", "a,1", "--no-metadata");
    for (length, problem) in
        [(r"\x7f\xff\xff\xff", "limit of 256 MiB"), (r"\x0f\xff\xff\xff", "cut short")]
    {
        sandbox.run(&format!("printf '{length}' | dd of=M/data bs=1 seek=78 conv=notrunc; ulimit -v 100000; mrjoin mapfile cat M")).fails(1, &["offset 78", problem]);
    }
}

#[test]
fn a_lookup_knows_the_fields_and_names_of_its_text() {
    let sandbox = built(
        "id,item / 1,chai / 2,tea / 3,\"a,b\"",
        "price;item;note / 15;chai;\"hot;sweet\" / 20;a,b;x",
        "--key item",
    );
    let outcome = sandbox.run("join-map --right M --key item --type left < L");
    outcome.gives("id,item,price,note / 1,chai,15,hot;sweet / 2,tea,, / 3,\"a,b\",20,x");
    assert_eq!(
        [outcome.counter("LEFT_JOINED"), outcome.counter("RIGHT_WITHOUT_LEFT")],
        [Some(2), None]
    );
    sandbox.run("join-map --right M --key item --append price --then --right M --key item --append note < L | head -2").gives("id,item,price,note / 1,chai,15,hot;sweet");
}

#[test]
fn a_foreign_files_values_are_split_as_text_is() {
    built("a\t1", "a,x,y / b,z,w", "--no-metadata")
        .run("join-map --right M < L")
        .gives("a\t1\tx\ty");
    let sandbox = built("a,1", "a\tx,y / b\tz", "--no-metadata");
    sandbox.run("join-map --right M --right-delimiter none < L").gives("a,1,\"x,y\"");
    built("a,1 / b,2", "a", "").run("join-map --right M < L").gives("a,1");
    built("a,1", "", "").run("join-map --right M --type left < L").gives("a,1");
}

#[test]
fn integer_keys_match_as_their_text_would() {
    let sandbox =
        built("7,a / 007,b / 7.0,c / x,d / 99999999999,e / -0,f", "7,p / 0,q", "--key-type int");
    sandbox.run("join-map --right M < L").gives("7,a,p");
    sandbox.run("join-map --right M --numeric < L").gives("7,a,p / 007,b,p / 7.0,c,p / -0,f,q");
}

#[test]
fn what_the_stored_order_cannot_serve_is_refused() {
    let sandbox = built("A,1", "a,x / a,y", "");
    for option in
        ["--ignore-case", "--trim", "--numeric", "--match-nulls", "--type full", "--type right"]
    {
        sandbox
            .run(&format!("join-map --right M {option} < L"))
            .fails(2, &[option, "--right M/data"]);
    }
    sandbox.run("join-map --right M --right-key 2 < L").fails(2, &["other than field 1"]);
    sandbox.run("echo a | join-map --right M --unique").fails(1, &["`a` repeats"]);
    sandbox.run("join-map --right M/data --ignore-case --type full < L").gives("A,1,x / A,1,y");
    sandbox.run("echo a,1 | join-merge --right M/data").gives("a,1,x / a,1,y");
}

#[test]
fn a_lookup_spills_what_a_block_fetches_and_keeps_the_lefts_order() {
    let sandbox = Sandbox::new();
    let data = "seq 400000 | awk '{ print $1 % 1000 \",a value that is long enough to fill memory,\" $1 }' > R; seq 1200 -1 1 > L";
    sandbox.run(&format!("{data}; mrjoin mapfile build R M --codec lz4; cmp <(join-map --right M --type left < L) <(join-map --right R --type left < L)")).gives("");
}

#[test]
fn a_glob_of_data_files_loads_every_part_whole() {
    let sandbox = Sandbox::with("1,x / 2,y", "").file("a", "1,p\n").file("b", "2,q\n");
    sandbox
        .run("mrjoin mapfile build a p/part-0; mrjoin mapfile build b p/part-1; join-map --right p --trim < L")
        .fails(2, &["'FOLDER/*/data'"]);
    sandbox.run("join-map --right 'p/*/data' --trim < L").gives("1,x,p / 2,y,q");
}

#[test]
fn parts_with_other_fields_are_refused() {
    let sandbox = Sandbox::with("1,x / 2,y", "")
        .file("a", "id,name,city\n1,ann,rome\n")
        .file("b", "id,city,name\n2,oslo,bob\n");
    sandbox
        .run("mrjoin mapfile build a p/part-0 --key id; mrjoin mapfile build b p/part-1 --key id")
        .succeeds();
    for right in ["p", "'p/*/data'"] {
        sandbox
            .run(&format!("join-map --right {right} --append name < L"))
            .fails(1, &["part-1", "other fields"]);
    }
}

#[test]
fn scans_notice_a_cut_between_records_that_the_index_shows() {
    let sandbox = Sandbox::new();
    sandbox.run("mkdir f; touch f/{100..399}; mrjoin mapfile pack f m; truncate -s $(mrjoin mapfile cat m/index | sed -n 2p | cut -f2) m/data").succeeds();
    for command in ["cat m", "info m", "unpack m u", "fix m"] {
        sandbox
            .run(&format!("mrjoin mapfile {command}"))
            .fails(1, &["m/data ends at offset", "seems cut"]);
    }
    sandbox
        .run("rm m/index; mrjoin mapfile fix m; mrjoin mapfile cat m | wc -l; ls")
        .gives("128 / f / m");
}

#[test]
fn padded_left_keys_against_number_keys_are_named() {
    let sandbox = Sandbox::with("007,x / 9,y", "007,a / 9,b");
    sandbox
        .run("mrjoin mapfile build R m --key-type int; join-map --right m < L")
        .gives("9,y,b")
        .says(&["--numeric"]);
    sandbox.run("join-map --right m --numeric < L").gives("007,x,a / 9,y,b");
}

#[test]
fn a_later_part_whose_metadata_cannot_be_read_is_refused() {
    let script = r"mrjoin mapfile build L p/part-0 --key id; mrjoin mapfile build R p/part-1 --key id
        sed -i 's/\(mrjoin.version.\)1/\19/' p/part-1/data; join-map --right p --key id --append name < L";
    Sandbox::with("id,name,city / 1,ann,rome", "id,city,name / 2,oslo,bob")
        .run(script)
        .fails(1, &["part-1", "later mrjoin"]);
}
