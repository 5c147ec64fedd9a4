//! Command lines and job properties.

use crate::sandbox::Sandbox;

#[test]
fn bad_usage_exits_with_2_and_names_the_option() {
    let sandbox = Sandbox::with("a,1", "a,x");
    for (options, named) in [
        ("--type outer", "--type `outer`: give inner, left"),
        ("--key 0", "numbered from 1"),
        ("--left-key 1,2", "--right-key"),
        ("--delimiter colon", "give up to 8 bytes"),
        ("--memory lots", "--memory"),
        ("--threads 0", "--threads"),
        ("--select 1", "left.FIELD"),
        ("--select right.2 --type semi", "only left fields"),
        ("--names 'a b,c'", "--names"),
        ("--keys 1", "'--key'"),
        ("--then --key 1", "--right of its own"),
    ] {
        sandbox.join_map(options).fails(2, &[named]);
    }
    sandbox.run("join-map --key 2 < L").fails(2, &["--right PATH"]);
}

#[test]
fn help_leads_with_examples() {
    let help = Sandbox::new().run("join-map --help").text();
    assert!(help.find("Examples:").unwrap() < help.find("--key <LIST>").unwrap());
}

#[test]
fn options_can_be_job_properties_and_the_command_line_wins() {
    let sandbox = Sandbox::with("1,a / 2,b", "a,x").file("S", "x,z\n");
    let properties = "mrjoin_right=R mrjoin_left_key=2 mrjoin_type=left mrjoin_trim=false";
    sandbox.run(&format!("{properties} join-map < L")).gives("1,a,x / 2,b,");
    sandbox.run(&format!("{properties} join-map --key 1 --type anti < L")).gives("1,a / 2,b");
    sandbox
        .run(&format!("{properties} mrjoin_step2_right=S mrjoin_step2_left_key=3 join-map < L"))
        .gives("1,a,x,z");
}

#[test]
fn a_misspelt_property_is_refused() {
    Sandbox::with("a", "a")
        .run("mrjoin_leftkey=2 join-map --right R < L")
        .fails(2, &["mrjoin.leftkey"]);
}
