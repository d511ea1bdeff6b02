//! Products, spectra and the classical kernels against their definitions.

use approx::assert_abs_diff_eq;
use qntk_kernel::{
    Blocks, Covariance, Error, Kernel, Linear, Mat, Prior, Rbf, Spectrum, dense, rows,
};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

fn random(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Mat::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0))
}

#[test]
fn tiled_products_equal_plain_sums_on_any_thread_count() {
    let a = random(1100, 40, 1);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            (dense::gram(a.as_ref()).unwrap(), dense::product(a.as_ref(), a.transpose()).unwrap())
        })
    };
    let (gram, product) = on(1);
    let plain =
        Mat::from_fn(1100, 1100, |i, j| (0..40).map(|k| a[(i, k)] * a[(j, k)]).sum::<f64>());
    assert!((&gram - &plain).norm_max() < 1e-13 && (&product - &plain).norm_max() < 1e-13);
    assert!(gram == gram.transpose());
    assert!(on(3) == (gram, product));
}

#[test]
fn the_rank_of_singular_matrices_is_found_at_any_scale() {
    for seed in 0..200 {
        let (size, rank) = (2 + seed as usize % 30, 1 + seed as usize % 30 / 2);
        let scale = qntk_kernel::faer::Scale([1e-150, 1.0, 1e150][seed as usize % 3]);
        let gram = dense::gram(random(size, rank, seed).as_ref()).unwrap() * scale;
        assert_eq!(Spectrum::new(gram.as_ref()).unwrap().rank(), rank, "seed {seed}");
    }
}

#[test]
fn solves_invert_the_ridged_matrix_or_give_the_shortest_solution() {
    let gram = dense::gram(random(200, 150, 2).as_ref()).unwrap();
    let (spectrum, right) = (Spectrum::new(gram.as_ref()).unwrap(), random(200, 2, 3));
    let solution = spectrum.solve(right.as_ref(), 1.0).unwrap();
    assert!(
        (dense::product(gram.as_ref(), solution.as_ref()).unwrap() + solution - right).norm_max()
            < 1e-11
    );

    let ones = Spectrum::new(rows(&[1.0; 4], 2).unwrap()).unwrap();
    let shortest = ones.solve(rows(&[3.0, 1.0], 1).unwrap(), 0.0).unwrap();
    assert_abs_diff_eq!(shortest.col_as_slice(0), &[1.0, 1.0][..], epsilon = 1e-14);
}

#[test]
fn matrices_that_are_no_gram_matrices_are_refused() {
    let refusal = |values: &[f64]| Spectrum::new(rows(values, 2).unwrap()).unwrap_err();
    assert!(matches!(refusal(&[1.0, 2.0]), Error::Shape { .. }));
    assert!(matches!(
        refusal(&[1.0, 0.0, f64::NAN, 1.0]),
        Error::NotFinite { row: 1, column: 0, .. }
    ));
    assert!(matches!(refusal(&[1.0, 0.5, 0.0, 1.0]), Error::NotSymmetric { .. }));
    assert!(matches!(refusal(&[1.0, 2.0, 2.0, 1.0]), Error::NotPositive(_)));
    assert!(matches!(rows(&[1.0; 3], 2), Err(Error::Shape { .. })));
    assert!(Blocks::new(Mat::zeros(2, 2), Mat::zeros(1, 3)).is_err());
    assert!(dense::check_size(60_000, 60_000).unwrap_err().to_string().contains("28.8 GB"));
}

#[test]
fn classical_kernels_follow_their_formulas_far_from_the_origin() {
    let x = rows(&[1e9, 0.0, 1e9 + 1.0, 2.0], 2).unwrap();
    assert_abs_diff_eq!(
        Rbf::new(0.1).unwrap().gram(x).unwrap()[(0, 1)],
        (-0.5_f64).exp(),
        epsilon = 1e-15
    );
    assert_eq!(
        Linear::new(1.0).unwrap().matrix(x, rows(&[0.0, 3.0], 2).unwrap()).unwrap()[(1, 0)],
        7.0
    );
}

#[test]
fn spectra_rebuild_their_matrix_on_any_thread_count() {
    for size in [1, 2, 3, 600] {
        let gram = dense::gram(random(size, 400, 4).as_ref()).unwrap();
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Spectrum::new(gram.as_ref()).unwrap())
        };
        let (one, three) = (on(1), on(3));
        assert!(one.values() == three.values() && one.vectors() == three.vectors());
        let factor =
            Mat::from_fn(size, size, |i, j| one.vectors()[(i, j)] * one.values()[j].sqrt());
        assert!((dense::gram(factor.as_ref()).unwrap() - &gram).norm_max() < 1e-10);
    }
}

#[test]
fn the_linear_prior_factors_the_linear_kernel() {
    let (kernel, train, test) = (Linear::new(2.0).unwrap(), random(5, 3, 5), random(2, 3, 6));
    let prior = kernel.prior(train.as_ref(), test.as_ref()).unwrap();
    assert!((prior.train().unwrap() - kernel.gram(train.as_ref()).unwrap()).norm_max() < 1e-14);
    let cross = kernel.matrix(test.as_ref(), train.as_ref()).unwrap();
    assert!((prior.cross().unwrap() - cross).norm_max() < 1e-14);
    let features = prior.features().unwrap();
    assert_eq!(features.values(4..7).unwrap()[(1, 2)], test[(0, 2)]);
    assert!(features.values(4..8).is_err());
}

#[test]
fn a_boxed_kernel_keeps_its_own_prior() {
    fn has_features(kernel: impl Kernel) -> bool {
        let inputs = random(2, 3, 7);
        kernel.prior(inputs.as_ref(), inputs.as_ref()).unwrap().features().is_some()
    }
    let boxed: Box<dyn Kernel> = Box::new(Linear::new(1.0).unwrap());
    assert!(has_features(&*boxed) && has_features(boxed));
}

#[test]
fn blocks_keep_a_covariance_of_their_own_shape() {
    let blocks = || Blocks::new(Mat::identity(2, 2), Mat::zeros(1, 2)).unwrap();
    let covariance =
        |test| Covariance::new(Mat::identity(2, 2), Mat::zeros(test, 2), vec![3.0; test]).unwrap();
    let kept = blocks().with_covariance(covariance(1)).unwrap().covariance().unwrap();
    assert_eq!(kept.unwrap().test, [3.0]);
    assert!(matches!(blocks().with_covariance(covariance(2)), Err(Error::Shape { .. })));
}
