//! The form of the documentation: its links lead somewhere, and its code is of a kind that is run.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::sandbox::repository;

/// Folders of build products, and of the last release's pages, which are kept as they were.
const SKIPPED: [&str; 3] = ["target", "compatibility/manual", "compatibility/readmes"];

/// What a Markdown file holds.
#[derive(Default)]
struct Page {
    links: Vec<String>,
    anchors: Vec<String>,
    blocks: Vec<Block>,
}

/// A fenced block of code.
struct Block {
    language: String,
    text: String,
    /// How many headings stand before it, the title included.
    headings: usize,
}

impl Page {
    fn read(path: &Path) -> Self {
        let source = fs::read_to_string(path).unwrap().replace('\r', "");
        let (mut page, mut text, mut language) = (Self::default(), String::new(), None);
        for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    language = Some(info.into_string());
                    text.clear();
                }
                Event::Text(more) | Event::Code(more) => text += &more,
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::End(TagEnd::CodeBlock) => {
                    let headings = page.anchors.len();
                    let block = |language| Block { language, text: text.clone(), headings };
                    page.blocks.extend(language.take().map(block));
                }
                _ => {}
            }
        }
        page
    }
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let is_kept = |sign: &char| sign.is_alphanumeric() || " -_".contains(*sign);
    String::from_iter(heading.chars().filter(is_kept)).to_lowercase().replace(' ', "-")
}

/// The Markdown files in a folder of the repository, down to this `depth`.
fn markdown_files(folder: &str, depth: usize) -> Vec<PathBuf> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let is_hidden = entry.depth() > 0 && entry.file_name().to_string_lossy().starts_with('.');
        !is_hidden && !SKIPPED.iter().any(|skipped| entry.path().ends_with(skipped))
    };
    let walk = walkdir::WalkDir::new(repository().join(folder)).max_depth(depth);
    let paths = walk.into_iter().filter_entry(is_wanted).map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn leads_somewhere(from: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { from.to_owned() } else { from.with_file_name(file) };
    target.exists()
        && (anchor.is_empty() || Page::read(&target).anchors.iter().any(|own| own == anchor))
}

#[test]
fn no_link_is_broken() {
    let (mut followed, mut broken) = (0, Vec::new());
    for path in markdown_files("", usize::MAX) {
        for link in Page::read(&path).links.iter().filter(|link| !link.starts_with("https://")) {
            followed += 1;
            if !leads_somewhere(&path, link) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(followed > 100 && broken.is_empty(), "of {followed} links: {broken:#?}");

    let readme = repository().join("README.md");
    assert!(leads_somewhere(&readme, "docs/tutorial.md#2-will-it-train"));
    assert!(!leads_somewhere(&readme, "docs/tutorial.md#2") && !leads_somewhere(&readme, "no.md"));
}

#[test]
fn each_page_of_the_manual_is_listed_and_opens_with_something_to_run() {
    let listed = Page::read(&repository().join("README.md")).links;
    for path in markdown_files("docs", 1) {
        let name = format!("docs/{}", path.file_name().unwrap().display());
        let opens = |block: &Block| {
            block.headings == 1 && ["console", "python", "rust"].contains(&block.language.as_str())
        };
        assert!(listed.contains(&name) && Page::read(&path).blocks.iter().any(opens), "{name}");
    }
}

#[test]
fn each_block_of_code_is_one_that_a_test_runs() {
    for path in markdown_files("docs", 2) {
        for Block { language, text, .. } in Page::read(&path).blocks {
            let is_run = match (path.file_name().unwrap().to_str().unwrap(), language.as_str()) {
                // By `manual.rs`.
                (_, "console") => text.split("$ ").skip(1).all(|rest| rest.starts_with("qntk ")),
                (_, language) if language.contains(" file=") => true,
                // By `test_manual.py`, on the module that this `pip` command builds.
                (_, "python") => true,
                ("python.md", "sh") => text == "pip install ./crates/qntk-python\n",
                // By the package `examples`, by `long_runs.rs`, and by the package `figures`.
                ("rust.md", "rust" | "toml") | ("large-jobs.md" | "privacy-figures.md", "sh") => {
                    true
                }
                // This is output.
                (_, "text") => true,
                _ => false,
            };
            assert!(is_run, "{}: no test runs this block:\n{text}", path.display());
        }
    }
}
