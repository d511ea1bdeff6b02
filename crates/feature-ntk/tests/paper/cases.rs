//! The models in `cases/features`, whose answers come from SVDs and retraining.

use std::path::Path;

use feature_ntk::{
    Family, FeatureMap, Interpolator, Kernel, Labels, Mat, NtkFeatures, RandomFeatures, Start,
    Weights, audit,
};
use serde_json::Value;

use crate::{assert_close, column};

const TOLERANCE: f64 = 1e-10;

struct Case(Family);

impl Case {
    fn text(&self, file: &str) -> String {
        let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../cases/features");
        std::fs::read_to_string(cases.join(self.0.to_string()).join(file)).unwrap()
    }

    fn table(&self, name: &str) -> Mat<f64> {
        let text = self.text(&format!("{name}.csv"));
        let rows: Vec<_> = text.lines().map(|line| format!("[{line}]")).collect();
        matrix(&serde_json::from_str(&format!("[{}]", rows.join(","))).unwrap())
    }

    fn check<M: FeatureMap + Kernel>(
        &self,
        start: &str,
        build: impl Fn(Weights, feature_ntk::Activation) -> M,
    ) {
        let expected: Value = serde_json::from_str(&self.text("expected.json")).unwrap();
        let activation = self.0.activation(expected["activation"].as_str().unwrap()).unwrap();
        let model = build(Weights::new(self.table("weights")).unwrap(), activation);
        let tables = ["train", "queries", "labels"].map(|name| self.table(name));
        let [train, queries, labels] = tables.each_ref().map(Mat::as_ref);
        let prior = model.prior(train, queries).unwrap();
        let fit = Interpolator::new(&*prior, labels, 0.0).unwrap();
        let stability = Mat::from_fn(6, 6, |query, row| fit.stability(row).unwrap()[(query, 0)]);
        let real = Labels::Values(labels.col(0).iter().copied().collect());
        let report = audit(&model, train, &real, queries, 0.0).unwrap();

        let trained = &expected[start];
        for (found, expected) in [
            (model.gram(train).unwrap().as_ref(), &expected["kernel"]),
            (model.matrix(queries, train).unwrap().as_ref(), &expected["query_kernel"]),
            (fit.alignment(), &expected["alignment"]),
            (column(&prior.mean()[..6]), &trained["initial_output_train"]),
            (fit.parameters(&model, train).unwrap().as_ref(), &trained["theta"]),
            (fit.predictions(), &trained["predictions"]),
            (fit.self_stability(), &trained["self_stability"]),
            (column(&report.stability), &trained["self_stability"]),
            (stability.as_ref(), &trained["stability"]),
        ] {
            assert_close(found, matrix(expected).as_ref(), TOLERANCE);
        }
        let alignment = matrix(&expected["alignment"]);
        let diagonal = alignment.diagonal().column_vector().as_mat();
        assert_close(column(&report.alignment), diagonal, TOLERANCE);
    }
}

/// A list of lists, or a list as one column.
fn matrix(rows: &Value) -> Mat<f64> {
    let columns = rows[0].as_array().map_or(1, Vec::len);
    Mat::from_fn(rows.as_array().unwrap().len(), columns, |i, j| {
        rows[i].as_f64().or(rows[i][j].as_f64()).unwrap()
    })
}

#[test]
fn random_features_match_brute_force() {
    Case(Family::Rf).check("init_zero", RandomFeatures::new);
}

#[test]
fn ntk_features_match_brute_force_from_both_starts() {
    Case(Family::Ntk).check("init_zero", NtkFeatures::new);
    Case(Family::Ntk).check("init_w0", |weights, activation| {
        NtkFeatures::new(weights, activation).with_start(Start::Weights)
    });
}
