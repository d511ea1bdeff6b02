//! Theorems 1 and 2, the heuristic and (4.4), on data that meet the paper's assumptions.

use feature_ntk::data::Synthetic;
use feature_ntk::theory::{heuristic_alignment, ntk_limit, rf_lower_bound};
use feature_ntk::{Activation, Audit, Family, Labels, Start, Weights, audit};

/// The audit at the sizes (d, k, N), with fresh hidden parts in the queries.
fn experiment(
    family: Family,
    activation: &Activation,
    alpha: f64,
    [columns, width, rows]: [usize; 3],
    seed: u64,
) -> Audit {
    let visible = (alpha * columns as f64) as usize;
    let data = Synthetic::new(columns - visible, visible, seed).unwrap().on_spheres();
    let (inputs, labels) = data.sample(0..rows).unwrap();
    let (fresh, _) = data.sample(rows..2 * rows).unwrap();
    let queries = data.mask().queries_from(inputs.as_ref(), fresh.as_ref()).unwrap();
    let weights = Weights::gaussian(width, columns, seed).unwrap();
    let kernel = family.kernel(weights, activation.clone(), Start::Zero).unwrap();
    audit(&*kernel, inputs.as_ref(), &Labels::Values(labels), queries.as_ref(), 0.0).unwrap()
}

/// Checks the heuristic, and passes each mean alignment on with its activation and α.
fn sweep(family: Family, names: &[&str], sizes: [usize; 3], check: impl Fn(&Activation, f64, f64)) {
    let settings = names.iter().flat_map(|name| [(name, 0.25), (name, 0.5)]);
    for ((name, alpha), seed) in settings.zip(0..) {
        let activation = family.activation(name).unwrap();
        let found = experiment(family, &activation, alpha, sizes, seed).mean_alignment;
        let ratio = sizes[2] as f64 / sizes[0] as f64;
        let expected = heuristic_alignment(family, &activation, alpha, ratio).unwrap();
        assert!((found - expected).abs() < 0.03, "{name}, α = {alpha}: {found} for {expected}");
        check(&activation, alpha, found);
    }
}

#[test]
fn rf_alignment_follows_the_heuristic_above_theorem_1() {
    let names = ["relu", "tanh", "h1+h2", "h1+h4"];
    sweep(Family::Rf, &names, [100, 3000, 300], |activation, alpha, found| {
        assert!(found > rf_lower_bound(activation, alpha).unwrap() && found < 1.0);
    });
}

#[test]
fn ntk_alignment_follows_the_heuristic_above_its_limit() {
    let names = ["relu", "tanh", "h0+h1", "h0+h3"];
    sweep(Family::Ntk, &names, [100, 100, 600], |activation, alpha, found| {
        assert!(found > ntk_limit(activation, alpha).unwrap());
    });
}

#[test]
fn ntk_alignment_meets_theorem_2_without_a_constant_term() {
    sweep(Family::Ntk, &["h1"], [128, 128, 256], |activation, alpha, found| {
        let limit = ntk_limit(activation, alpha).unwrap();
        assert!((limit - alpha * alpha).abs() < 1e-15 && (found - limit).abs() < 0.025, "{found}");
    });
}

#[test]
fn the_covariance_with_the_label_is_positive_and_below_its_bound() {
    let reports: Vec<_> = (0..8)
        .map(|seed| experiment(Family::Ntk, &Activation::relu(), 0.5, [100, 100, 200], seed))
        .collect();
    let mean = |part: fn(&Audit) -> f64| reports.iter().map(part).sum::<f64>() / 8.0;
    let (covariance, bound) =
        (mean(|audit| audit.covariance), mean(|audit| audit.covariance_bound));
    assert!(0.4 * bound < covariance && covariance < bound, "{covariance} for {bound}");
    assert!(mean(|audit| audit.baseline_covariance).abs() < 0.05);
}
