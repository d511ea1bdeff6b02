//! `.npy` files, laid out by hand as NumPy's format description has them.

use super::{classified, inputs};

pub(super) fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}   \n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

#[test]
fn every_real_type_is_read_in_either_byte_order() {
    let little_endian: [(&str, Vec<u8>, f64); 12] = [
        ("b1", vec![1], 1.0),
        ("i1", (-3_i8).to_le_bytes().into(), -3.0),
        ("i2", (-300_i16).to_le_bytes().into(), -300.0),
        ("i4", (-70_000_i32).to_le_bytes().into(), -70_000.0),
        ("i8", (-1_i64 << 40).to_le_bytes().into(), -(2.0_f64.powi(40))),
        ("u1", vec![200], 200.0),
        ("u2", 40_000_u16.to_le_bytes().into(), 40_000.0),
        ("u4", 3_000_000_000_u32.to_le_bytes().into(), 3e9),
        ("u8", (1_u64 << 63).to_le_bytes().into(), 2.0_f64.powi(63)),
        ("f2", vec![0x00, 0xbe], -1.5),
        ("f4", 0.25_f32.to_le_bytes().into(), 0.25),
        ("f8", 0.1_f64.to_le_bytes().into(), 0.1),
    ];
    for (kind, mut bytes, value) in little_endian {
        for order in ['<', '>'] {
            let file = npy(&format!("'{order}{kind}'"), false, "(1,)", &bytes);
            assert_eq!(inputs(file, 1).silent().numbers(), [value], "{order}{kind}");
            bytes.reverse();
        }
    }
}

#[test]
fn both_orders_give_the_same_rows() {
    for (fortran, data) in [(false, [1, 2, 3, 4, 5, 6]), (true, [1, 4, 2, 5, 3, 6])] {
        let cells = classified(npy("'|u1'", fortran, "(2, 3)", &data)).cells();
        assert_eq!(cells.numbers, [1.0, 2.0, 4.0, 5.0]);
        assert_eq!(cells.classes, ["3", "6"]);
    }
}

#[test]
fn other_arrays_are_refused_by_name() {
    let nan = [0.0, f32::NAN].map(f32::to_le_bytes).concat();
    for (descr, shape, data, cause) in [
        ("'<f4'", "(2, 1)", &nan[..], "row 1, column 0 (from 0): NaN"),
        ("'<c8'", "(1,)", &[0; 8], "type is <c8"),
        ("'|O'", "(1,)", &[0; 8], "type is |O"),
        ("'<U2'", "(1,)", &[0; 8], "type is <U2"),
        ("[('a', '<f8')]", "(1,)", &[0; 8], "named fields"),
        ("'|u1'", "(2, 2, 2)", &[0; 8], "3 axes"),
        ("'|u1'", "(0, 2)", &[], "empty"),
        ("'|u1'", "(9,)", &[0; 8], "cut off"),
        ("'|u1'", "(7,)", &[0; 8], "several arrays"),
        ("'|u1'", "(100000, 100000)", &[], "past the limit"),
        ("'|u1'", "(4294967296, 4294967296)", &[], "damaged"),
        ("'|u1'", "((((((((1,),),),),),),),)", &[0], "damaged"),
    ] {
        inputs(npy(descr, false, shape, data), 1).fails(cause);
    }
    inputs(b"\x93NUMPY\x02\x00\xff\xff\xff\xff", 1).fails("damaged");
}
