//! Every link between the pages of the manual leads to a file and a heading that exist.

use std::fs;
use std::path::Path;

#[test]
fn every_link_leads_somewhere() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap();
    let pages = docs.map(|it| it.unwrap().path());
    let (mut broken, mut count) = (Vec::new(), 0);
    for page in pages.chain([root.join("README.md")]) {
        for link in local_links(&prose(&page)) {
            count += 1;
            if !leads_somewhere(&page, link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(count > 0 && broken.is_empty(), "\n{}", broken.join("\n"));
}

/// The page without its blocks of code.
fn prose(page: &Path) -> String {
    let text = fs::read_to_string(page).unwrap();
    text.split("```").step_by(2).collect()
}

fn local_links(prose: &str) -> impl Iterator<Item = &str> {
    let links = prose.split("](").skip(1);
    let targets = links.filter_map(|rest| Some(rest.split_once(')')?.0));
    targets.filter(|target| !target.contains("://"))
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, heading) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => page.to_owned(),
        _ => page.with_file_name(file),
    };
    let has_heading = || {
        prose(&target)
            .lines()
            .filter_map(anchor)
            .any(|it| it == heading)
    };
    target.exists() && (heading.is_empty() || has_heading())
}

fn anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim();
    let kept = |it: &char| it.is_alphanumeric() || " -_".contains(*it);
    let title: String = title.chars().filter(kept).collect();
    Some(title.to_lowercase().replace(' ', "-"))
}
