//! One table, saved in many ways.

use super::{Cells, Role, classified, inputs, read_as};

pub(super) const CLEAN: &str = "x0,x1,label\n0.5,-2,cat\n1,1234.5,big dog\n0,0.125,café\n";

fn clean() -> Cells {
    let classes = ["cat", "big dog", "café"].map(String::from).to_vec();
    Cells { rows: 3, numbers: vec![0.5, -2.0, 1.0, 1234.5, 0.0, 0.125], classes }
}

fn with(from: &str, to: &str) -> String {
    assert!(CLEAN.contains(from));
    CLEAN.replace(from, to)
}

fn body() -> String {
    with("x0,x1,label\n", "")
}

fn decimal_commas() -> String {
    with(",", ";").replace('.', ",")
}

pub(super) fn variants() -> Vec<(&'static str, String)> {
    vec![
        ("clean", CLEAN.into()),
        ("no header", body()),
        ("byte-order mark", format!("\u{feff}{CLEAN}")),
        ("CRLF", with("\n", "\r\n")),
        ("CR", with("\n", "\r")),
        ("mixed line ends", with("cat\n", "cat\r\n")),
        ("CR CR LF", with("\n", "\r\r\n")),
        ("no final line end", CLEAN.trim_end().into()),
        ("blank lines", with("cat\n", "cat\n\n   \n") + "\n\n"),
        ("DOS end of file", format!("{CLEAN}\x1a")),
        ("code fence", format!("```csv\n{CLEAN}```\n")),
        ("tabs", with(",", "\t")),
        ("semicolons", with(",", ";")),
        ("bars", with(",", "|")),
        ("spaces", with(",", "   ").replace("big dog", "\"big dog\"")),
        ("spaces and tabs", with(",", " \t ").replace('\n', " \n ")),
        ("declared separator", format!("sep=;\n{}", with(",", ";"))),
        ("decimal commas", decimal_commas()),
        ("decimal commas and tabs", decimal_commas().replace(';', "\t")),
        ("decimal commas, no header", body().replace(',', ";").replace('.', ",")),
        ("padded cells", with(",", " , ")),
        (
            "all quoted",
            format!("\"{}\"", CLEAN.trim_end().replace(',', "\", \"").replace('\n', "\"\n\"")),
        ),
        ("trailing separator", with("\n", ",\n")),
        ("trailing separator, no header", body().replace('\n', ",\n")),
        ("rows of separators below", format!("{CLEAN},,\n,,\n")),
        ("comments", format!("# made on Monday, by \"us\n{}", with("cat\n", "cat\n# checked\n"))),
        ("header in capitals", with("x0,x1,label", "X0,X1,LABEL")),
        ("Qiskit's names", with("x0,x1", "_x_0_,x[1]")),
        ("other names", with("x0,x1", "width,height")),
        ("coordinates", with("x0,x1", "x,y")),
        ("reversed columns", "label,x1,x0\ncat,-2,0.5\nbig dog,1234.5,1\ncafé,0.125,0\n".into()),
        ("pandas' index", ",a,b,c\n0,0.5,-2,cat\n1,1,1234.5,big dog\n2,0,0.125,café\n".into()),
        (
            "index saved twice",
            ",Unnamed: 0,a,b,c\n0,7,0.5,-2,cat\n1,3,1,1234.5,big dog\n2,5,0,0.125,café".into(),
        ),
        (
            "R's row names",
            "x0 x1 label\n\"1\" 0.5 -2 cat\n\"2\" 1 1234.5 \"big dog\"\n\"3\" 0 0.125 café".into(),
        ),
        ("exponents", with("0.125", "1.25E-01")),
        ("typographic minus", with("-2", "−2")),
        ("true and false", with("\n1,", "\nTrue,").replace("\n0,", "\nFALSE,")),
        ("decomposed accent", with("é", "e\u{301}")),
        ("NUL after a name", with("cat", "cat\0")),
    ]
}

#[test]
fn each_dialect_gives_the_clean_result_in_silence() {
    for (name, text) in variants() {
        let reading = classified(text);
        assert_eq!(reading.1, [""; 0], "{name}");
        assert_eq!(reading.0.expect(name).cells, clean(), "{name}");
    }
}

#[test]
fn other_encodings_give_the_clean_result() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let mut bytes: Vec<_> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(order).collect();
        assert_eq!(classified(&bytes).silent().cells(), clean());
        classified(&bytes[2..]).fails("save it as UTF-8");
        bytes.pop();
        classified(bytes).fails("cut off");
    }
    classified(b"\x7fELF\x02\0\0\xff").fails("it is not text");
    let windows = encoding_rs::WINDOWS_1252.encode(CLEAN).0;
    assert_eq!(classified(windows).warns("read as windows-1252").cells(), clean());
}

#[test]
fn what_is_skipped_is_reported() {
    for (text, warning) in [
        (format!("Pets, spring survey\n\n{CLEAN}"), "up to line 1"),
        (format!("Pets\n\n{}", body()), "up to line 1"),
        (format!("Exported by,lab\nRows,3\n,,\n{CLEAN}"), "up to line 2"),
        (format!("Rows,3,\nDate,2024-05-01,\n{}", with("x0,x1", "a,b")), "up to line 2"),
        (format!("size,size,kind\n{CLEAN}"), "up to line 1"),
        (
            with("cat\n", "cat\n,,\n"),
            "skipped 1 row with no values or commented out, first on line 3",
        ),
        (with("cat\n", "cat\n#3,4,cow\n"), "first on line 3"),
        (with("label\n", "label\n,,\n"), "first on line 2"),
        (format!("#3,4,cow\n{}", body()), "first on line 1"),
    ] {
        assert_eq!(classified(text).warns(warning).cells(), clean());
    }
    assert_eq!(inputs("x0\n1\n\n0\n\n", 1).warns("first on line 3").numbers(), [1.0, 0.0]);
}

#[test]
fn a_bad_cell_is_named_with_its_place() {
    for (cell, cause) in [
        ("", "the cell is empty"),
        ("NaN", "\"NaN\" is not a finite number"),
        ("-inf", "\"-inf\" is not a finite number"),
        ("1e999", "\"1e999\" is not a finite number"),
        ("n/a", "\"n/a\" is not a finite number"),
        ("#DIV/0!", "\"#DIV/0!\" is not a finite number"),
        ("about 1", "\"about 1\" is not a number"),
        ("(1)", "\"(1)\" is not a number"),
        ("1-", "\"1-\" is not a number"),
        ("１", "\"１\" is not a number"),
        ("\"1,234.5\"", "\"1,234.5\" has a thousands separator"),
    ] {
        let error = format!("line 2 (data row 1), column 1 (\"x0\"): {cause}");
        classified(with("\n0.5,", &format!("\n{cell},"))).fails(&error);
        // With no header, a bad first row must not pass for one, or for a title.
        classified(body().replace("0.5,", &format!("{cell},")))
            .fails(&format!("row 1), column 1: {cause}"));
    }
    inputs("NA,NA\n1,2\n", 2).fails("line 1");
    classified("NA,NA,cat\n1,2,dog\n3,4,cat\n").fails("line 1");
    assert_eq!(inputs("Ca,NA,K\n1,2,3\n", 3).silent().numbers(), [1.0, 2.0, 3.0]);
    inputs("x0\n1\n\"\"\n", 1).fails("line 3 (data row 2), column 1 (\"x0\"): the cell is empty");
    classified(with("big dog", ""))
        .fails("line 3 (data row 2), column 3 (\"label\"): an empty cell");
    classified(with("cat", "nan")).fails("no class name");
    read_as(CLEAN, 2, Role::Training(&[]), false).fails("fit class names with --classify");
}

#[test]
fn broken_and_ambiguous_files_are_refused() {
    for (text, cause) in [
        (String::new(), "it is empty"),
        ("x0,x1,label\n".into(), "no row of numbers"),
        (with("label\n", "label\ncm,cm,\n"), "the row has no number; if it holds units"),
        (format!("{CLEAN}{CLEAN}"), "line 5"),
        (with("1,1234.5", "1"), "line 3: the row has 2 cells, but the table has 3 columns"),
        (with("1234.5", "1,234.5"), "line 3: the row has 4 cells"),
        (with("x0,x1,label", "a,b"), "line 1: the header has 2 cells, but the rows have 3"),
        (with("cat", "\"cat"), "line 2: a quote is never closed"),
        (with("cat", "\"c\"at"), "line 2: text follows the closing quote"),
        (decimal_commas().replace("1234", "1.234"), "thousands separator"),
        (decimal_commas().replace("1234", "1\u{a0}234"), "thousands separator"),
        (
            decimal_commas().replace("1234,5", "1.234"),
            "line 2 has \"0,5\" and line 3 has \"1.234\"",
        ),
        ("x0\tx1\tlabel\n1,234\t2\tcat\n".into(), "may be a decimal mark or separate thousands"),
        (
            "label,x0,x1\nred,0,1\n#ff0000,1,0\n".into(),
            "line 3: the # may start a comment or a class",
        ),
        ("label,x0,x1\n#ff0000,1,0\nred,0,1\n".into(), "line 2: the # may start"),
        ("PK\x03\x04".into(), "zip archive"),
    ] {
        classified(text).fails(cause);
    }
    assert_eq!(inputs("1.234;2\n", 2).warns("read as a decimal mark").numbers(), [1.234, 2.0]);
}

#[test]
fn savetxt_output_keeps_its_header_and_whole_classes() {
    let rows = "1.000000000000000000e+00 5.000000000000000000e-01 3.000000000000000000e+00\n";
    for (header, numbers) in
        [("", [1.0, 0.5]), ("# x1 x0 y\n", [0.5, 1.0]), ("# x1,x0,y\n", [0.5, 1.0])]
    {
        let cells = classified(format!("{header}{rows}")).silent().cells();
        assert_eq!((cells.numbers, cells.classes), (numbers.into(), vec!["3".into()]));
    }
}

#[test]
fn pandas_numbered_header_is_not_data() {
    assert_eq!(inputs(",0,1\n0,3,4\n", 2).warns("header").numbers(), [3.0, 4.0]);
    assert_eq!(inputs(",0\n0,3\n1,4\n", 1).warns("header").numbers(), [3.0, 4.0]);
    assert_eq!(classified("0,1,label\n3,4,5\n").warns("header").numbers(), [3.0, 4.0]);
    assert_eq!(inputs("0,1,2,3,4,5,6,7\n1,1,1,1,1,1,1,1\n", 8).warns("header").cells().rows, 1);
    inputs("0,1,2\n0.5,1.0,0.25\n", 3).fails("may be data or the header");
    assert_eq!(inputs("0,1,2\n2,0,1\n", 3).warns("read as data").cells().rows, 2);
    assert_eq!(inputs("0,1\n1,0\n", 2).silent().cells().rows, 2);
    assert_eq!(classified("0,1,cat\n1,0,dog\n").silent().cells().rows, 2);
}

#[test]
fn one_column_may_have_decimal_commas() {
    assert_eq!(inputs("x0\n0,5\n2\n-1,25\n", 1).silent().numbers(), [0.5, 2.0, -1.25]);
    inputs("x0\n0,1\n1,0\n", 1).fails("the header has 1 cell");
}

#[test]
fn class_names_stay_text() {
    let classes = |names: &[&str]| {
        classified(String::from_iter(names.iter().map(|name| format!("1,1,{name}\n"))))
            .cells()
            .classes
    };
    assert_eq!(
        classes(&["007", "7", "1.10", "1.1", "2.0", "-0.0"]),
        ["007", "7", "1.10", "1.1", "2", "0"]
    );
    assert_eq!(
        classes(&["2.0", "NA", "\"a,\"\"b\"\"\nc\"", "里"]),
        ["2.0", "NA", "a,\"b\"\nc", "里"]
    );
    for slip in ["CAT", "cat.", "ｃａｔ"] {
        classified(format!("1,1,cat\n1,1,{slip}\n"))
            .warns(&format!("\"cat\" and \"{slip}\" are two classes"));
    }
}

#[test]
fn lines_are_counted_through_quoted_line_breaks_and_past_the_sample() {
    classified(with("cat", "\"c\na\nt\"").replace("0.125", "?")).fails("line 6 (data row 3)");
    inputs("1,0\n".repeat(999) + "1,O\n", 2).fails("line 1000 (data row 1000), column 2");
    inputs("1,0\n".repeat(999) + "1,\"0\n1,0\n", 2).fails("line 1000: a quote is never closed");
}

#[test]
fn no_row_comes_or_goes_in_silence() {
    inputs("0,1\n0.1,0.2\n1,0.6\n", 2).warns("line 1 is read as data");
    inputs("0\n0.1\n0.6\n", 1).warns("line 1 is read as data");
    inputs("0.1x\n0.3\n0.5\n", 1).warns("line 1 is read as a header");
    let stray = "x0,x1,note\n0.1,0.2,\"a\n0.3,0.4,b\n0.5,0.6,c\"\n0.7,0.8,d\n";
    inputs(stray, 2).warns("line 2: a quoted cell");
}

#[test]
fn a_comment_of_prose_is_no_header_and_a_plus_makes_no_class() {
    let table = inputs("# two features\n0.1,0.2\n", 2).silent().0.unwrap();
    assert_eq!(table.columns.describe(), "data in #0, #1 by position");
    assert_eq!(classified("3,3,+1\n3,3,1\n3,3,-1\n").cells().classes, ["1", "1", "-1"]);
}
