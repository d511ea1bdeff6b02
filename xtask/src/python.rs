//! The checks of the Python module, on the newest and on the oldest libraries that it reads.

use std::fs;
use std::path::PathBuf;
use std::thread;

use anyhow::{Context, Result};
use xtask::{Venv, root, run};

use crate::workspace::PYTHON_PACKAGE;

/// The tests that read the models of PennyLane and Qiskit.
const OF_OTHER_LIBRARIES: [&str; 11] = [
    "names",
    "noise",
    "ordinary_models",
    "outputs",
    "pennylane",
    "pennylane_border",
    "qiskit",
    "qiskit_border",
    "qiskit_networks",
    "tutorials",
    "weights",
];

/// The two runs of the tests share the cores.
const ONE_THREAD: [(&str, &str); 2] = [("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1")];

fn folder() -> PathBuf {
    root().join("crates").join(PYTHON_PACKAGE)
}

fn with_requirements(name: &str, file: &str) -> Result<Venv> {
    let venv = Venv::open(name)?;
    // Most modules of these packages are never imported.
    run(venv.install("--no-compile --requirement").arg(root().join(file))).map(|()| venv)
}

/// Lints all Python, and checks the types of the scripts.
pub fn lint() -> Result<()> {
    let venv = with_requirements("lint-venv", "xtask/requirements.txt")?;
    run(&mut venv.module("ruff check"))?;
    run(&mut venv.module("ruff format --check"))?;
    run(&mut venv.module("mypy --strict --ignore-missing-imports benches/peers figures"))
}

/// The environments with the newest libraries and with the oldest.
pub fn environments() -> Result<[Venv; 2]> {
    let tests = |file| format!("crates/{PYTHON_PACKAGE}/tests/{file}");
    with_requirements("ci-venv", "xtask/requirements.txt")?;
    Ok([
        with_requirements("ci-venv", &tests("requirements.txt"))?,
        with_requirements("oldest-venv", &tests("requirements-oldest.txt"))?,
    ])
}

/// Builds and installs the wheel, checks its types and tests it.
pub fn test() -> Result<()> {
    let [newest, oldest] = environments()?;
    let wheel = wheel(&newest)?;
    for venv in [&newest, &oldest] {
        run(venv.install("--force-reinstall --no-deps").arg(&wheel))?;
    }
    let pytest = |venv: &Venv, files: &[String]| {
        let mut pytest = venv.module("pytest --quiet -p no:cacheprovider");
        run(pytest.args(files).current_dir(folder()).envs(ONE_THREAD))
    };
    thread::scope(|scope| {
        let on_newest = scope.spawn(|| pytest(&newest, &["tests".into()]));
        let on_oldest =
            pytest(&oldest, &OF_OTHER_LIBRARIES.map(|name| format!("tests/test_{name}.py")));
        let types = run(newest.module("mypy python/qntk").current_dir(folder()));
        let on_newest = on_newest.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        on_newest.and(on_oldest.context("on the oldest libraries")).and(types)
    })
}

fn wheel(venv: &Venv) -> Result<PathBuf> {
    let wheels = root().join("target/ci-wheel");
    if wheels.exists() {
        fs::remove_dir_all(&wheels)?;
    }
    // The dev profile is optimised, and the tests have built most of it already.
    let profile = ("MATURIN_PEP517_ARGS", "--profile dev --features shared-features");
    let mut build =
        venv.module("pip wheel --quiet --disable-pip-version-check --no-deps . --wheel-dir");
    run(build.arg(&wheels).current_dir(folder()).envs([profile]))?;
    Ok(fs::read_dir(&wheels)?.next().context("pip has built no wheel")??.path())
}
