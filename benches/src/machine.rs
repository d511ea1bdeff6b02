//! Where and on what a study ran.

use std::process::Command;

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};
use xtask::{read, root};

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, Into::into)
}

pub fn hardware() -> String {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let Ok(system) = System::new_with_specifics(wanted) else {
        return format!("unknown processor ({}), {} cores", vectors(), cores());
    };
    let processor = system.cpus().first().map_or("unknown processor", |cpu| cpu.brand().trim());
    let bytes = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let gibibytes = bytes as f64 / f64::from(1 << 30);
    format!("{processor} ({}), {} cores, {gibibytes:.0} GiB", vectors(), cores())
}

pub fn commit() -> String {
    let mut git = Command::new("git");
    git.current_dir(root()).args(["describe", "--always", "--dirty"]);
    read(&mut git).map_or_else(|_| "unknown".into(), |name| name.trim().into())
}

/// The widest vector instructions of the processor, or else its architecture.
fn vectors() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        return "AVX-512";
    } else if is_x86_feature_detected!("avx2") {
        return "AVX2";
    }
    std::env::consts::ARCH
}
