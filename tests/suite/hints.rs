//! The closing lines.

use crate::sandbox::Sandbox;

fn hints(left: &str, right: &str, options: &str) -> String {
    Sandbox::with(left, right).join_map(options).succeeds().messages()
}

#[test]
fn a_clean_join_gets_none() {
    assert_eq!(hints("a,1 / b,2 / c,3", "a,x / b,y", ""), "");
}

#[test]
fn near_misses_name_their_option() {
    for (left, right, option) in [
        ("Chai", "chai", "--ignore-case"),
        ("chai", "chai ", "--trim"),
        ("007", "7", "--numeric"),
        (" Chai", "chai", "--ignore-case --trim"),
    ] {
        assert_eq!(
            hints(&format!("5,1 / {left},2"), &format!("5,x / {right},y"), ""),
            format!("join-map: the unmatched key `{left}` would match `{right}` with {option}\n")
        );
    }
}

#[test]
fn matches_on_na_are_pointed_out() {
    assert!(hints("NA,1", "NA,x", "").contains("--null 'NA'"));
    assert!(hints("k,NULL", "k,NULL", "--key 1,2").contains("--null 'NULL'"));
    assert_eq!(hints("a,1", "NA,x / a,y", ""), "");
}

#[test]
fn a_first_row_that_looks_like_a_header_is_pointed_out() {
    let said = hints("1,a / 2,b", "id,name / 1,x / 2,y", "");
    assert!(
        said.contains("`id,name`, looks like a header") && said.contains("--right-header"),
        "{said}"
    );
}

#[test]
fn when_nothing_matched_a_delimiter_that_would_is_shown() {
    assert_eq!(
        hints("1\tAnne", "1 50000,A", ""),
        "join-map: nothing matched: left has the delimiter tab, 2 fields and the first key `1`; \
         right has the delimiter comma, 2 fields and the first key `1 50000`; keys would match \
         with --right-delimiter space\n"
    );
}

#[test]
fn keys_that_differ_by_their_encoding_are_named() {
    let said = |left: &[u8]| {
        Sandbox::with("", "a,x / café,y").file("L", left).join_map("").succeeds().messages()
    };
    assert!(said(b"a,1\ncaf\xe9,2\n").contains("iconv -f WINDOWS-1252"));
    assert!(said("a,1\n\u{feff}café,2\n".as_bytes()).contains("byte order mark"));
}

#[test]
fn spaces_behind_delimiters_are_named() {
    let said = hints("1, chai", "chai,x", "--left-key 2");
    assert!(said.contains("--trim") && !said.contains("--left-delimiter"), "{said}");
    assert!(hints("1,a", "1, \"hot, sweet\", x", "").contains("a quote behind a space"));
    let sandbox = Sandbox::with("id, item / 1, \"a, b\"", "1, chai");
    sandbox.join_map("--left-header").fails(1, &["line 2", "a quote behind a space"]);
    sandbox
        .run("mrjoin mapfile build R M --key 2")
        .succeeds()
        .says(&["` chai` were stored with their spaces"]);
    sandbox
        .run("echo 'tea ,1' | join-map --right M")
        .succeeds()
        .says(&["`tea ` has spaces", "--trim"]);
}

#[test]
fn a_header_in_every_file_of_a_folder_is_pointed_out() {
    let sandbox = Sandbox::new()
        .file("L", "a\n")
        .file("R/1", "item,price\na,1\n")
        .file("R/2", "item,price\nb,2\n");
    sandbox.join_map("").succeeds().says(&["looks like a header"]);
}
