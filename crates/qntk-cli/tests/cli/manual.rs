//! Runs the commands that the README and the manual show.
//!
//! A command is a `$ qntk …` line in a `console` block; `\` continues it and `> FILE` may end it.
//! The lines below it must appear in its output, where `...` stands for any text and runs of
//! spaces are equal. It must fail if they include an error. A block marked `file=NAME` is written
//! to that file. Each page has its own folder, with copies of `cases/` and `data/`.

use std::fs;
use std::path::Path;

use crate::sandbox::{Sandbox, repository};

const MANUAL: [&str; 4] = ["", "docs", "docs/internals", "crates/qntk-cli"];
const PROMPTS: [&str; 2] = ["qntk ", "cargo run --release -- "];

fn matches(pattern: &str, line: &str) -> bool {
    let squeeze = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let (pattern, line) = (squeeze(pattern), squeeze(line));
    let mut parts = pattern.split("...");
    let rest = parts.next().and_then(|first| line.strip_prefix(first));
    let rest = rest.and_then(|rest| {
        parts.try_fold(rest, |rest, part| Some(&rest[rest.find(part)? + part.len()..]))
    });
    rest.is_some_and(|rest| rest.is_empty() || pattern.ends_with("..."))
}

/// Runs the commands of one block, and returns their number.
fn run_session(sandbox: &Sandbox, block: &str) -> usize {
    let block = format!("\n{}", block.replace("\\\n", " "));
    let mut commands = 0;
    for exchange in block.split("\n$ ").skip(1) {
        let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
        let Some(arguments) = PROMPTS.iter().find_map(|prompt| command.strip_prefix(prompt)) else {
            continue;
        };
        let (arguments, file) =
            arguments.split_once(" > ").map_or((arguments, None), |(a, file)| (a, Some(file)));
        let fails = shown.lines().any(|line| line.starts_with("error:"));
        let outcome = sandbox.run(arguments).exits(i32::from(fails));
        if let Some(file) = file {
            sandbox.write(file.trim(), &outcome.stdout);
        }
        let output = outcome.stderr + &outcome.stdout;
        for pattern in shown.lines().filter(|line| !["", "..."].contains(&line.trim())) {
            assert!(
                output.lines().any(|line| matches(pattern, line)),
                "{command}\nlacks {pattern:?}:\n{output}"
            );
        }
        commands += 1;
    }
    commands
}

/// The blocks of a page that hold a file or a session, each with its first line.
fn blocks(page: &Path) -> Vec<(String, String)> {
    let text = format!("\n{}", fs::read_to_string(page).unwrap().replace('\r', ""));
    let blocks = text.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let runs = |body: &str| PROMPTS.iter().any(|prompt| body.contains(&format!("$ {prompt}")));
    let kept =
        blocks.filter(|(info, body)| info.contains("file=") || *info == "console" && runs(body));
    kept.map(|(info, body)| (info.into(), body.into())).collect()
}

/// The blocks of each page in these folders.
fn pages(folders: &[&str]) -> Vec<Vec<(String, String)>> {
    let files = folders.iter().flat_map(|folder| fs::read_dir(repository().join(folder)).unwrap());
    let files = files.map(|entry| entry.unwrap().path());
    let pages = files.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|page| blocks(&page)).filter(|blocks| !blocks.is_empty()).collect()
}

/// Runs the commands of one page, and returns their number.
fn run_page(blocks: &[(String, String)]) -> usize {
    let (sandbox, mut commands) = (Sandbox::new(), 0);
    for (info, body) in blocks {
        match info.split_once("file=") {
            Some((_, name)) => sandbox.write(name, format!("{body}\n")),
            None => commands += run_session(&sandbox, body),
        }
    }
    commands
}

#[test]
fn the_commands_shown_give_the_output_shown() {
    let commands: usize = pages(&MANUAL).iter().map(|page| run_page(page)).sum();
    assert!(commands >= 35, "only {commands} commands were found");
}

#[test]
fn so_do_those_of_the_last_release() {
    let (released, current) = (pages(&["compatibility/manual"]), pages(&MANUAL));
    assert_eq!(released.len(), 13);
    // A page that has not changed is run above.
    for page in released.iter().filter(|page| !current.contains(page)) {
        assert!(run_page(page) > 0);
    }
}

#[test]
fn a_shown_line_matches_whole_unless_it_has_dots() {
    assert!(matches("accuracy 0.95 (759 of 797)", "accuracy    0.95 (759 of 797)"));
    assert!(matches("rank ... of 9", "rank 4 of 9") && matches("rank 4...", "rank 4 of 9"));
    assert!(!matches("rank 4", "rank 4 of 9") && !matches("rank ... of 8", "rank 4 of 9"));
}
