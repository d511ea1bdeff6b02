//! The ranking of candidates: its scores against closed forms, its ties, its budget and its refusals.

use std::f64::consts::PI;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use approx::assert_relative_eq;
use qntk::ansatz::Encoding;
use qntk::report::Report;
use qntk::{
    Basis, Candidate, CandidateScore, CompareOptions, CompareReport, Estimator, Labels, Mat,
    MatRef, Regime, Settings, Split, compare,
};

use crate::models::{bits, brickwork, json, kinds, read, uniform};

/// One qubit with these `gates`, which may also hold the parameters `u` and `v`.
fn one_qubit(name: &str, gates: &str) -> Candidate {
    let others = ["u", "v"].iter().filter(|name| gates.contains(&format!("({name})")));
    let declared = String::from_iter(others.map(|name| format!("input float {name}; ")));
    let model = read(&format!("input float x; {declared}qubit q; {gates}"), "Z0").unwrap();
    Candidate::new(name, Estimator::new(model, Settings::default()))
}

/// 40 angles around the circle, and labels of them with some noise.
fn wave(seed: u64) -> (Mat<f64>, Labels) {
    let (rows, noise) = (uniform(40, 1, 2.0 * PI, seed), uniform(40, 1, 0.2, seed + 100));
    let labels = Mat::from_fn(40, 1, |row, _| (rows[(row, 0)] + 1.0).cos() + noise[(row, 0)] - 0.1);
    (rows, Labels::Values(labels))
}

fn field() -> [Candidate; 3] {
    [
        one_qubit("double", "ry(2*x) q; ry(t) q;"),
        one_qubit("right", "ry(x) q; ry(t) q;"),
        one_qubit("longer", "ry(x) q; ry(t) q; rz(u) q;"),
    ]
}

fn run(
    candidates: &[Candidate],
    (rows, labels): (MatRef<'_, f64>, &Labels),
    options: &CompareOptions,
) -> qntk::Result<CompareReport> {
    compare(candidates, Split::new(rows, labels, rows.subrows(0, 0))?, options)
}

fn named<'a>(report: &'a CompareReport, name: &str) -> &'a CandidateScore {
    report.candidates.iter().find(|row| row.name == name).unwrap()
}

#[test]
fn equals_are_tied_and_only_they_get_more_starts() {
    let (rows, labels) = wave(1);
    let report = run(&field(), (rows.as_ref(), &labels), &CompareOptions::default()).unwrap();
    let [right, longer, double] = ["right", "longer", "double"].map(|name| named(&report, name));
    assert_eq!(report.candidates[2].name, "double");
    assert!(right.tied_with_best && longer.tied_with_best && !double.tied_with_best);
    assert_eq!([right.starts, longer.starts, double.starts], [Some(2), Some(2), Some(1)]);
    // What is left is the noise, which is uniform on a stretch of 0.2.
    let noise = 0.2 / 12f64.sqrt();
    assert!((right.score.unwrap() - noise).abs() < 2.0 * right.score_stderr.unwrap());
    assert!(right.score_stderr < Some(0.15 * noise));
    assert_eq!((right.basis, longer.parameters), (Some(Basis::Trained), Some(2)));
    assert_relative_eq!(right.gradient.unwrap(), 0.5, max_relative = 1e-12);
    // One shot of each of two shifted circuits is enough, on each of the rows.
    assert_eq!(right.shots_per_step, Some(80.0));
}

#[test]
fn one_circuit_from_two_seeds_is_seldom_told_apart() {
    let (rows, labels) = wave(1);
    let model = read("input float x; qubit q; ry(x) q; ry(t) q;", "Z0").unwrap();
    for options in
        [CompareOptions::default().with_steps(0), CompareOptions::default().with_ridge(10.0)]
    {
        let is_apart = |pair: &u64| {
            let twins = [2 * pair, 2 * pair + 1].map(|seed| {
                let estimator = Estimator::new(model.clone(), Settings::default().with_seed(seed));
                Candidate::new(seed.to_string(), estimator)
            });
            !run(&twins, (rows.as_ref(), &labels), &options).unwrap().candidates[1].tied_with_best
        };
        let apart = (0..60).filter(is_apart).count();
        assert!(apart <= 6, "{apart} of 60");
    }
}

#[test]
fn a_test_row_that_an_encoding_refuses_costs_only_the_test_scores() {
    let ((rows, labels), (test, truth)) = (wave(1), wave(2));
    let test = -test;
    let split = Split::new(rows.as_ref(), &labels, test.as_ref()).unwrap();
    let root = [one_qubit("root", "ry(sqrt(x)) q; ry(t) q;")];
    let options = CompareOptions::default().with_ridge(qntk::Ridge::Auto);
    let report = compare(&root, split.with_test_labels(&truth).unwrap(), &options).unwrap();
    assert!(report.candidates[0].ridge.is_some() && report.candidates[0].test_score.is_none());
    let scores = report.baselines.iter().map(|row| row.score.map(|_| row.test_score.is_some()));
    assert_eq!(Vec::from_iter(scores), [true, true, false, false].map(Some));
    assert_eq!(kinds(&report.warnings), ["figure-skipped", "baseline-skipped", "baseline-skipped"]);
}

#[test]
fn test_rows_are_scored_and_change_nothing_else() {
    let ((rows, labels), (test, truth)) = (wave(1), wave(2));
    let doubled = Labels::Values(Mat::from_fn(40, 1, |row, _| (2.0 * test[(row, 0)]).cos()));
    let options = CompareOptions::default();
    let chosen_by = |report: &CompareReport| {
        let mut all = json(report);
        for key in ["candidates", "baselines"] {
            for row in all[key].as_array_mut().unwrap() {
                row.as_object_mut().unwrap().retain(|key, _| !key.starts_with("test_"));
            }
        }
        [all["candidates"].take(), all["baselines"].take()]
    };
    let without = run(&field(), (rows.as_ref(), &labels), &options).unwrap();
    let [honest, misleading] = [&truth, &doubled].map(|truth| {
        let split = Split::new(rows.as_ref(), &labels, test.as_ref()).unwrap();
        compare(&field(), split.with_test_labels(truth).unwrap(), &options).unwrap()
    });
    assert_eq!(chosen_by(&honest), chosen_by(&without));
    assert_eq!(chosen_by(&misleading), chosen_by(&without));
    assert_eq!(without.candidates[0].test_score, None);
    assert!(honest.candidates[0].test_score.unwrap() < 0.08);
    assert!(misleading.candidates[0].test_score.unwrap() > 0.7);
}

#[test]
fn no_row_is_scored_by_a_network_that_has_seen_it() {
    // These labels are chance, and the network has enough parameters to learn them all.
    let (rows, coins) = (uniform(20, 8, 2.0 * PI, 3), uniform(20, 1, 1.0, 4));
    let labels = Labels::classes(coins.col(0).iter().map(|&coin| coin < 0.5));
    let candidate = Candidate::new("wide", brickwork(8, 2, Encoding::Angle, Settings::default()));
    let split = Split::new(rows.as_ref(), &labels, rows.as_ref()).unwrap();
    let options = CompareOptions::default().with_steps(60);
    let report = compare(&[candidate], split.with_test_labels(&labels).unwrap(), &options).unwrap();
    let row = &report.candidates[0];
    assert_eq!(row.test_score, Some(1.0));
    assert!((row.score.unwrap() - 0.5).abs() < 2.0 * row.score_stderr.unwrap(), "{row:?}");
    assert!(report.baselines.iter().all(|baseline| baseline.score.unwrap() < 0.8));
}

#[test]
fn a_candidate_whose_starts_differ_gets_more_of_them_within_the_budget() {
    // Its loss has a second minimum, in which about half of the starts end.
    let lucky = |name| one_qubit(name, "ry(x) q; ry(1.2*sin(t) + 0.8*sin(2*t)) q;");
    let ((rows, labels), both) =
        (wave(1), [lucky("one"), one_qubit("other", "ry(x) q; ry(0.4*sin(t)) q;")]);
    let starts = |options: CompareOptions| {
        let report = run(&both, (rows.as_ref(), &labels), &options).unwrap();
        (named(&report, "one").starts.unwrap(), report.core_seconds)
    };
    let options = CompareOptions::default().with_steps(20);
    let ((many, _), (one, least)) =
        (starts(options.clone()), starts(options.clone().with_starts(1)));
    assert!(many > 1 && one == 1, "{many}");
    assert_eq!(starts(options.with_budget(least / 5.0)).0, 1);
}

#[test]
fn a_dear_candidate_is_predicted_if_it_is_lazy_and_else_trained() {
    let rows = Mat::from_fn(10, 96, |row, qubit| bits(&[37 * row + 5], 8)[(0, qubit % 8)]);
    let labels = Labels::Values(Mat::from_fn(10, 1, |row, _| 0.5 * rows[(row, 0)] - 0.25));
    let wide = brickwork(96, 1, Encoding::Basis, Settings::default());
    let narrow = qntk::Model::new(wide.model().circuit().clone(), qntk::pauli::PauliWord::z(0));
    let narrow = Estimator::new(narrow.unwrap(), Settings::default());
    let both = [Candidate::new("wide", wide), Candidate::new("narrow", narrow)];
    let options = CompareOptions::default().with_ridge(0.1).with_starts(4);
    let [rich, poor] = [60.0, 0.01].map(|budget| {
        run(&both, (rows.as_ref(), &labels), &options.clone().with_budget(budget)).unwrap()
    });
    let [trained, predicted] = [&rich, &poor].map(|report| named(report, "wide"));
    assert_eq!([trained.basis, predicted.basis], [Some(Basis::Trained), Some(Basis::Predicted)]);
    assert_eq!((predicted.regime, predicted.starts), (Some(Regime::Lazy), None));
    // One start on ten rows says little, so the two ways are held against each other over many seeds.
    let [trained, predicted] = [60.0, 0.01].map(|budget| {
        let square = |seed| {
            let wide = brickwork(96, 1, Encoding::Basis, Settings::default().with_seed(seed));
            let options = options.clone().with_budget(budget);
            let report = run(&[Candidate::new("wide", wide)], (rows.as_ref(), &labels), &options);
            report.unwrap().candidates[0].score.unwrap().powi(2)
        };
        (0..24).map(square).sum::<f64>()
    });
    assert_relative_eq!(trained, predicted, max_relative = 0.2);
    let narrow = named(&poor, "narrow");
    assert!(narrow.basis == Some(Basis::Trained) && narrow.regime != Some(Regime::Lazy));

    let error = run(&both[1..], (rows.as_ref(), &labels), &options.with_budget(1e-7)).unwrap_err();
    assert!(error.to_string().contains("raise the setting `budget`"), "{error}");
}

#[test]
fn one_that_is_refused_gets_its_reason_and_the_others_go_on() {
    let (rows, labels) = wave(1);
    let candidates = [
        Candidate::refused("unread", "line 3: no such gate"),
        Candidate::new("wider", brickwork(2, 1, Encoding::Angle, Settings::default())),
        one_qubit("undefined", "ry(sqrt(x - 3)) q; ry(t) q;"),
        one_qubit("short", "ry(x) q; ry(t) q;").with_inputs(Mat::zeros(3, 1)),
        one_qubit("own rows", "ry(2*x) q; ry(t) q;").with_inputs(&rows / 2.0),
    ];
    let options = CompareOptions::default();
    let report = run(&candidates, (rows.as_ref(), &labels), &options).unwrap();
    assert!(report.candidates[0].name == "own rows" && report.candidates[0].score < Some(0.08));
    for (name, cause) in [
        ("unread", "no such gate"),
        ("wider", "columns"),
        ("undefined", "ry"),
        ("short", "3 inputs"),
    ] {
        let row = named(&report, name);
        assert!(row.error.as_ref().unwrap().contains(cause), "{row:?}");
        assert!(json(row).get("score").is_none() && !row.tied_with_best);
    }
    assert_eq!(kinds(&report.warnings), ["candidate-refused"; 4]);
    assert_eq!(report.array().nrows(), 1);

    let refusal = |candidates: &[Candidate], options: &CompareOptions| {
        run(candidates, (rows.as_ref(), &labels), options).unwrap_err().to_string()
    };
    let all = refusal(&candidates[..4], &options);
    assert!(all.contains("unread: line 3") && all.contains("short: it has 3 inputs"), "{all}");
    assert!(refusal(&[], &options).contains("no candidate"));
    assert!(refusal(&[field()[0].clone(), field()[0].clone()], &options).contains("twice"));
    assert!(refusal(&field(), &options.clone().with_folds(1)).contains("at least 2"));
    assert!(refusal(&field(), &options.clone().with_folds(41)).contains("cannot fill 41 folds"));
    assert!(refusal(&field(), &options.with_budget(f64::NAN)).contains("budget"));
}

#[test]
fn each_encoding_has_its_quantum_kernels_once() {
    let (rows, labels) = wave(1);
    let again = one_qubit("again", "ry(x) q; ry(t) q; ry(x) q;");
    let candidates = [&field()[..], &[again]].concat();
    let report = run(&candidates, (rows.as_ref(), &labels), &CompareOptions::default()).unwrap();
    let of = |kernel: &str, name: &str| {
        let has = |names: &[String]| names.is_empty() || names.iter().any(|own| own == name);
        report.baselines.iter().find(|row| row.kernel == kernel && has(&row.encoding_of)).unwrap()
    };
    assert_eq!(report.baselines.len(), 8);
    assert_eq!(of("fidelity", "right").encoding_of.len(), 2);
    // cos²((x − y)/2) spans the labels, and cos²(x − y) and a line do not.
    for (kernel, name, fits) in [
        ("fidelity", "right", true),
        ("projected", "right", true),
        ("rbf", "", true),
        ("fidelity", "double", false),
        ("linear", "", false),
    ] {
        assert_eq!(of(kernel, name).score.unwrap() < 0.1, fits, "{:?}", of(kernel, name));
    }
    assert!(of("fidelity", "right").tied_with_best && !of("linear", "").tied_with_best);
    assert!(of("fidelity", "again").error.as_ref().unwrap().contains("no encoding"));
}

#[test]
fn the_threads_change_nothing_and_the_callback_may_stop_it() {
    let (rows, labels) = wave(1);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        json(
            &pool.install(|| run(&field(), (rows.as_ref(), &labels), &Default::default())).unwrap(),
        )
    });
    assert_eq!(one, three);

    for patience in [0, 10, 40] {
        let calls = Arc::new(AtomicUsize::new(0));
        let stop = move |_: &_| match calls.fetch_add(1, Ordering::Relaxed) < patience {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let first = brickwork(1, 0, Encoding::Angle, Settings::default()).with_progress(stop);
        let candidates = [&[Candidate::new("first", first)], &field()[..]].concat();
        let outcome = run(&candidates, (rows.as_ref(), &labels), &Default::default());
        assert!(outcome.unwrap_err().is_cancelled());
    }
}
