//! Masks, the synthetic model, frames and the file readers.

use approx::assert_abs_diff_eq;
use feature_ntk::data::{Images, Synthetic};
use feature_ntk::{Fill, Mask, Mat, Weights};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::assert_refused;

#[test]
fn masks_read_positions_and_ranges() {
    let mask = Mask::parse("7, 0-2,1 - 3", 10).unwrap();
    assert_eq!(mask.hidden(), [0, 1, 2, 3, 7]);
    for text in ["", "1,", "3-1", "-1", "1-", "1-2-3", "x", "99999999999999999999"] {
        assert_refused(Mask::parse(text, 10), "such as 0-31,40");
    }
    assert_refused(Mask::parse("5-9999999999", 10), "no input column 9999999999: there are 10");
    assert_refused(Mask::new(0.., 10), "no input column 10");
}

#[test]
fn queries_keep_the_visible_columns_and_never_their_own_hidden_ones() {
    let inputs = Mat::from_fn(5, 3, |row, column| (10 * row + column + 1) as f64);
    let (inputs, mask) = (inputs.as_ref(), Mask::new([0, 2], 3).unwrap());
    let zeroed = Mat::from_fn(5, 3, |row, column| if column == 1 { inputs[(row, 1)] } else { 0.0 });
    assert!(mask.queries(inputs, Fill::Zero, 0).unwrap() == zeroed);
    let (mut donors, mut same_donor) = ([[false; 5]; 5], 0);
    for seed in 0..60 {
        let queries = mask.queries(inputs, Fill::Resample, seed).unwrap();
        assert!(queries.col(1) == inputs.col(1));
        for (row, seen) in donors.iter_mut().enumerate() {
            assert_eq!([queries[(row, 0)] % 10.0, queries[(row, 2)] % 10.0], [1.0, 3.0]);
            same_donor += usize::from(queries[(row, 2)] == queries[(row, 0)] + 2.0);
            seen[queries[(row, 0)] as usize / 10] = true;
        }
    }
    assert!((50..100).contains(&same_donor), "a quarter of 300, not {same_donor}");
    assert_eq!(donors, std::array::from_fn(|row| std::array::from_fn(|donor| donor != row)));
    assert_refused(mask.queries(inputs.subrows(0, 1), Fill::Resample, 0), "2 or more rows");
    assert_refused(mask.queries(inputs.subcols(0, 2), Fill::Zero, 0), "expected 3, found 2");
    assert_refused(mask.queries_from(inputs, inputs.subrows(0, 2)), "rows of the donors");
}

#[test]
fn synthetic_labels_depend_on_the_hidden_part_alone() {
    let data = Synthetic::new(3, 2, 4).unwrap();
    let (inputs, labels) = data.sample(0..20_000).unwrap();
    assert!(data.sample(5..9).unwrap().0 == inputs.subrows(5, 4));
    assert_abs_diff_eq!(inputs.squared_norm_l2() / 1e5, 1.0, epsilon = 0.02);
    // E[z sign(u·x)] is √(2/π) times the direction of u.
    let moment = inputs.transpose() * crate::column(&labels) / 20_000.0;
    assert_abs_diff_eq!(moment.subrows(0, 3).norm_l2(), 0.798, epsilon = 0.02);
    assert!(moment.subrows(3, 2).norm_max() < 0.025);
    let weights = Weights::gaussian(20_000, 5, 4).unwrap().to_matrix().unwrap();
    assert!((inputs.transpose() * weights).norm_max() / 20_000.0 < 0.015);

    let (row, _) = data.on_spheres().sample(0..1).unwrap();
    assert_abs_diff_eq!(row.subcols(0, 3).squared_norm_l2(), 3.0, epsilon = 1e-12);
    assert_abs_diff_eq!(row.subcols(3, 2).squared_norm_l2(), 2.0, epsilon = 1e-12);
    assert_refused(Synthetic::new(0, 2, 0), "hidden columns");
    assert_refused(Synthetic::new(1, usize::MAX, 0), "GB");
}

#[test]
fn frames_surround_each_channel_with_uniform_noise() {
    let images = Images::new([2, 1, 2], (1..=8).collect(), vec![3, 4]).unwrap();
    let (inputs, mask) = images.select(&[1, 1]).unwrap().framed(1, 0).unwrap();
    assert_eq!((inputs.shape(), mask.hidden()), ((2, 24), &[5, 6, 17, 18][..]));
    assert_eq!([5, 6, 17, 18].map(|column| inputs[(1, column)]), [5.0, 6.0, 7.0, 8.0]);
    assert!(inputs.row(0) != inputs.row(1));
    let (wide, _) = images.framed(50, 0).unwrap();
    assert_abs_diff_eq!(wide.sum() / (2 * wide.ncols()) as f64, 127.5, epsilon = 1.5);
    assert_refused(images.framed(usize::MAX, 0), "GB");
    assert_refused(images.select(&[2]), "no image 2");
    assert_refused(Images::new([1, 2, 2], vec![0; 5], vec![0]), "pixels: expected 4, found 5");
}

fn idx_files() -> [Vec<u8>; 2] {
    let header = [0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 3];
    [header.into_iter().chain(1..=6).collect(), vec![0, 0, 8, 1, 0, 0, 0, 2, 7, 9]]
}

fn cifar_file() -> Vec<u8> {
    [[3].as_slice(), &[1; 1024], &[2; 1024], &[3; 1024], &[8], &[4; 3072]].concat()
}

#[test]
fn readers_follow_the_formats() {
    let [images, labels] = idx_files();
    let expected = Images::new([1, 1, 3], (1..=6).collect(), vec![7, 9]).unwrap();
    assert_eq!(Images::from_idx(&images, &labels).unwrap(), expected);
    assert_refused(Images::from_idx(&labels, &images), "must start with [0, 0, 8, 3]");
    assert_refused(Images::from_idx(&images[..21], &labels), "but 5 bytes follow");
    assert_refused(Images::from_idx(&images, &[0, 0, 8, 1, 0, 0, 0, 1, 7]), "1 for 2 images");
    assert_refused(Images::from_idx(&[0x1f, 0x8b, 8], &labels), "gzipped");

    let cifar = Images::from_cifar(&cifar_file()).unwrap();
    assert_eq!((cifar.shape(), cifar.labels()), ([3, 32, 32], &[3, 8][..]));
    let (rows, _) = cifar.framed(0, 0).unwrap();
    assert_eq!([(0, 1023), (0, 1024), (0, 3071), (1, 0)].map(|at| rows[at]), [1.0, 2.0, 3.0, 4.0]);
    assert_refused(Images::from_cifar(&[]), "whole records");
    assert_refused(Images::from_cifar(&[10; 3073]), "record 0 has the label 10");
}

/// Changes, cuts or lengthens a file, mostly near its start.
fn mutate(bytes: &[u8], rng: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.random_range(1..4) {
        let reach = if rng.random() { bytes.len().min(16) } else { bytes.len() };
        let at = rng.random_range(0..=reach);
        let byte = [0, 1, 0xff, rng.random()][rng.random_range(0..4)];
        match rng.random_range(0..6) {
            0 => bytes.truncate(at),
            1 => bytes.insert(at, byte),
            _ => bytes.iter_mut().skip(at).take(rng.random_range(1..13)).for_each(|at| *at = byte),
        }
    }
    bytes
}

#[test]
fn mutated_files_are_refused_or_read_in_full() {
    let ([images, labels], cifar) = (idx_files(), cifar_file());
    let (mut rng, mut read) = (ChaCha8Rng::seed_from_u64(0), [0; 3]);
    for _ in 0..5000 {
        let files = [&images, &labels, &cifar].map(|bytes| mutate(bytes, &mut rng));
        let attempts = [
            (Images::from_idx(&files[0], &labels), files[0].len() + labels.len(), 24),
            (Images::from_idx(&images, &files[1]), images.len() + files[1].len(), 24),
            (Images::from_cifar(&files[2]), files[2].len(), 0),
        ];
        for ((result, length, headers), read) in attempts.into_iter().zip(&mut read) {
            if let Ok(found) = result {
                let (rows, _) = found.framed(0, 0).unwrap();
                assert_eq!(headers + rows.nrows() * (1 + rows.ncols()), length);
                *read += 1;
            }
        }
    }
    assert!(read.iter().all(|count| (100..4000).contains(count)), "{read:?}");
}
