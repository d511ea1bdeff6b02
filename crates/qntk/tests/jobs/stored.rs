//! Checkpoints of circuits with `cx; rz; cx`, which every release must open. Never write them again.

use std::fs;

use qntk::ntk_estimate::Checkpoint;
use qntk::{Estimator, Method, Settings};

use crate::models::{assert_within, method, repository, table};

/// The files hold samples of the gates as they were written, which are now simplified first.
#[test]
fn checkpoints_of_each_version_give_their_kernel_and_say_why_they_cannot_go_on() {
    let folder = repository().join("crates/qntk/tests/jobs/stored");
    for (circuit, file, stored, samples) in [
        ("trainable-zz", "version-1-paths", Method::Sample, 600),
        ("data-zz", "version-1-states", Method::Statevector, 40),
        ("data-zz", "version-2-walks", Method::Sample, 40),
    ] {
        let qasm = fs::read_to_string(folder.join(format!("{circuit}.qasm"))).unwrap();
        let (model, inputs) =
            (qntk::read_model(&qasm, "Z3").unwrap(), table(&folder.join("inputs.csv")));
        let bytes = fs::read(folder.join(format!("{file}.run"))).unwrap();
        let checkpoint = Checkpoint::from_bytes(&bytes).unwrap();
        // Written again, it differs only in its version and its checksum.
        let (again, record) = (checkpoint.to_bytes().unwrap(), 12..bytes.len() - 4);
        assert_eq!((checkpoint.samples(), again.len()), (samples, bytes.len()));
        assert_eq!(again[record.clone()], bytes[record]);

        let longer = Estimator::new(model.clone(), Settings::default().with_samples(2 * samples));
        let refusal =
            longer.start(inputs.as_ref()).unwrap().resume(checkpoint.clone()).unwrap_err();
        assert!(refusal.to_string().contains("only `merge` reads them"), "{refusal}");

        let estimate = checkpoint.estimate().unwrap();
        assert_eq!((estimate.method(), estimate.samples()), (stored, samples));
        let exact =
            qntk::kernel(&Estimator::new(model, method(Method::Exact)), inputs.as_ref(), None)
                .unwrap();
        let found = estimate.matrices().unwrap();
        assert_within(found.ntk.as_ref(), found.stderr.as_ref(), exact.ntk.as_ref(), file);
    }
}
