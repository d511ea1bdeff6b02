//! Matching columns to data symbols and labels.

use super::{Reading, Role, inputs, read_as};

fn training(text: &str, labels: &[&str]) -> Reading {
    let labels: Vec<_> = labels.iter().map(|label| label.to_string()).collect();
    read_as(text, 2, Role::Training(&labels), false)
}

fn test_after(train: &str, labels: &[&str], test: &str) -> Reading {
    read_as(test, 2, Role::Like(&training(train, labels).0.unwrap().columns), false)
}

#[test]
fn names_match_by_number_and_not_by_spelling() {
    let header: Vec<_> = (0..12).rev().map(|i| format!("X{i}")).collect();
    let row: Vec<_> = (0..12).rev().map(|i| i.to_string()).collect();
    let numbers = inputs(format!("{}\n{}\n", header.join(","), row.join(",")), 12).numbers();
    assert_eq!(numbers, Vec::from_iter((0..12).map(f64::from)));
    assert_eq!(inputs("id,x1,x0,note\na,1,2,\n", 2).silent().numbers(), [2.0, 1.0]);
    assert_eq!(inputs("x0,x1\n5,6\n", 1).warns("no data symbol for \"x1\"").numbers(), [5.0]);
}

#[test]
fn columns_that_do_not_fit_are_refused() {
    inputs("x1,x2\n1,2\n", 2).fails("no column holds the data symbol _x_0_");
    inputs("x0,x1,X_1\n1,2,3\n", 2).fails("\"x1\", \"X_1\" name the same data symbol");
    inputs("1,2,3\n", 2).fails("the table has 3 columns, but the circuit has 2 data symbols");
    training("1,2\n", &[]).fails("1 column beside the label");
    training("x0,x1\n1,2\n", &[]).fails("every column is data");
    training("p,q,x0,x1\n1,2,3,4\n", &[]).fails("any of \"p\", \"q\" may be the label");
    training("a,b,c\n1,2,3\n", &["d"]).fails("--label d is no column");
    training("y,y,c\n1,2,3\n", &["y"]).fails("more than once");
    training("a,b,c\n1,2,3\n", &["c", "2"]).fails("twice");
    training("x0,x1,y\n1,2,3\n", &["x1"]).fails("no column holds the data symbol _x_1_");
}

#[test]
fn the_label_is_last_unless_named() {
    assert_eq!(training("y,a,b\n3,1,2\n", &["Y"]).silent().numbers(), [1.0, 2.0, 3.0]);
    assert_eq!(training("3,1,2\n", &["0"]).silent().numbers(), [1.0, 2.0, 3.0]);
    assert_eq!(
        training("q,x0,x1,p\n4,1,2,3\n", &["p", "q"]).silent().numbers(),
        [1.0, 2.0, 3.0, 4.0]
    );
    let reading =
        training("x0,x1,p,q\n1,2,4,3\n", &[]).warns("the last column, \"q\", and not \"p\"");
    assert_eq!(reading.numbers(), [1.0, 2.0, 3.0]);
}

#[test]
fn a_second_table_follows_the_names_of_the_first() {
    for (train, labels, test, numbers) in [
        ("a,b,y\n0,0,0\n", &[][..], "Y,B,A\n3,2,1\n", &[1.0, 2.0, 3.0][..]),
        ("a,b,y\n0,0,0\n", &[], "b,a\n2,1\n", &[1.0, 2.0]),
        ("a,b,y\n0,0,0\n", &[], "a,b,y\n1,2,3\n", &[1.0, 2.0, 3.0]),
        ("a,b,y\n0,0,0\n", &[], "1,2\n", &[1.0, 2.0]),
        ("0,0,0\n", &["0"], "3,1,2\n", &[1.0, 2.0, 3.0]),
        ("0,0,0\n", &[], "x1,x0,y\n2,1,3\n", &[1.0, 2.0, 3.0]),
        ("id,x0,x1,y\n0,0,0,0\n", &[], "id,x0,x1\n9,1,2\n", &[1.0, 2.0]),
    ] {
        assert_eq!(test_after(train, labels, test).silent().numbers(), numbers, "{test}");
    }
    let train = "x0,x1,y\n0,0,0\n";
    assert_eq!(
        test_after(train, &[], "x0,x1,z\n1,2,3\n")
            .warns("\"z\" is read as the label")
            .numbers()
            .len(),
        3
    );
    assert_eq!(
        test_after(train, &[], "id,x0,x1\n9,1,2\n").warns("without labels").numbers(),
        [1.0, 2.0]
    );
    test_after("x1,x0,y\n0,0,0\n", &[], "1,2\n").warns("by position");
    test_after("a,b,y\n0,0,0\n", &[], "a,y\n1,3\n").fails("the header lacks \"b\"");
}

#[test]
fn a_column_that_is_named_like_a_label_is_not_data_in_silence() {
    training("y,a,b\n3,1,2\n", &[]).warns("the last column, \"b\", and not \"y\"");
    training("a,Label,b\n3,1,2\n", &[]).warns("and not \"Label\"");
    training("x,y,z\n3,1,2\n", &[]).silent();
}
