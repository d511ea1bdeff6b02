//! Leave-one-out errors against refitting, and the alignment against its formula.

use gp_mean::{Process, Ridge};
use qntk_kernel::faer::linalg::solvers::Solve;
use qntk_kernel::{Mat, Prior};

use crate::network::{Network, assert_close, column, random};

fn refit(network: &Network, labels: &Mat<f64>, ridge: f64) -> f64 {
    let (kernel, rows) = (network.matrix(&network.weights), network.train);
    let residual = |i: usize, j: usize| labels[(i, j)] - network.mean[i];
    let errors = (0..rows).map(|out| {
        let kept = |i: usize| i + usize::from(i >= out);
        let train = Mat::from_fn(rows - 1, rows - 1, |i, j| kernel[(kept(i), kept(j))]);
        let right = Mat::from_fn(rows - 1, 2, |i, j| residual(kept(i), j));
        let train = train + ridge * Mat::<f64>::identity(rows - 1, rows - 1);
        let cross = Mat::from_fn(1, rows - 1, |_, j| kernel[(out, kept(j))]);
        let guess = cross * train.partial_piv_lu().solve(right);
        (guess - Mat::from_fn(1, 2, |_, j| residual(out, j))).squared_norm_l2()
    });
    errors.sum::<f64>() / (2 * rows) as f64
}

#[test]
fn leaving_one_out_equals_refitting() {
    for network in Network::examples() {
        let (labels, process) = (random(network.train, 2, 5), Process::new(&network).unwrap());
        let fit = process.fit(labels.as_ref()).unwrap();
        for score in fit.leave_one_out(&[1e-4, 0.1, 30.0]).unwrap() {
            assert_close(
                column(&[score.error]),
                column(&[refit(&network, &labels, score.ridge)]),
                1e-9,
            );
        }
        assert!(fit.leave_one_out(&[0.0]).is_err() && fit.leave_one_out(&[1e-20]).is_err());
    }
}

#[test]
fn the_best_ridge_beats_its_neighbours_and_scales_with_the_kernel() {
    let mut network = Network::new(40, 0, 10, true);
    let labels = &network.features * random(10, 2, 5) + random(40, 2, 6);
    let best = |network: &Network| {
        Process::new(network).unwrap().fit(labels.as_ref()).unwrap().best_ridge().unwrap()
    };
    let chosen = best(&network);
    for factor in [0.01, 0.3, 3.0, 100.0] {
        assert!(refit(&network, &labels, factor * chosen.ridge) > chosen.error);
    }
    network.weights.iter_mut().for_each(|weight| *weight *= 1e8);
    assert_close(column(&[best(&network).ridge / 1e8]), column(&[chosen.ridge]), 1e-12);
}

#[test]
fn the_alignment_is_that_of_the_centred_matrices() {
    for network in Network::examples() {
        let (rows, process) = (network.shape().0, Process::new(&network).unwrap());
        let labels = random(rows, 2, 5);
        let centre = Mat::<f64>::identity(rows, rows) - Mat::<f64>::ones(rows, rows) / rows as f64;
        let kernel = &centre * network.matrix(&network.weights).get(..rows, ..rows) * &centre;
        let target = &centre * &labels * labels.transpose() * &centre;
        let overlap = (&kernel * &target).diagonal().column_vector().sum();
        let alignment =
            |labels: Mat<f64>| process.fit(labels.as_ref()).unwrap().alignment().unwrap();
        let expected = overlap / kernel.norm_l2() / target.norm_l2();
        assert_close(column(&[alignment(labels).unwrap()]), column(&[expected]), 1e-12);
        assert_eq!(alignment(Mat::ones(rows, 1)), None);
    }
}

#[test]
fn ridges_read_back_from_text() {
    for ridge in [Ridge::Auto, Ridge::Fixed(0.0), Ridge::Fixed(1e-7)] {
        assert_eq!(ridge.to_string().parse::<Ridge>().unwrap(), ridge);
    }
    for text in ["", "-1", "nan", "inf", "best"] {
        assert!(text.parse::<Ridge>().unwrap_err().to_string().contains("`auto`"));
    }
}

#[test]
fn labels_without_noise_get_no_ridge() {
    for network in
        [Network::new(30, 0, 6, true), Network::new(30, 0, 6, false), Network::new(1, 0, 6, false)]
    {
        let labels = &network.features * random(6, 2, 5);
        let labels = Mat::from_fn(network.train, 2, |i, j| network.mean[i] + labels[(i, j)]);
        let best =
            Process::new(&network).unwrap().fit(labels.as_ref()).unwrap().best_ridge().unwrap();
        assert_eq!(best.ridge, 0.0);
        assert!((best.error - refit(&network, &labels, 1e-9)).abs() < 1e-9, "{best:?}");
    }
}
