//! Any sequence of operations on real files: nothing bad is served, and the last good store is.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use storewatch::Store;

use crate::support::files::{put, relink, replace};
use crate::support::stage::{Record, Stage, await_served};

#[derive(Clone, Copy, Debug)]
enum Way {
    Rename,
    InPlace,
    Recreate,
    SwapLink,
    SwapFolder,
    RemakeFolder,
}

#[derive(Clone, Copy, Debug)]
enum Content {
    Good,
    Expired,
    Mismatched,
    CutShort,
}

fn way() -> impl Strategy<Value = Way> {
    use Way::*;
    prop::sample::select(vec![
        Rename,
        InPlace,
        Recreate,
        SwapLink,
        SwapFolder,
        RemakeFolder,
    ])
}

fn content() -> impl Strategy<Value = Content> {
    use Content::*;
    prop::sample::select(vec![Good, Expired, Mismatched, CutShort])
}

fn install(stage: &Stage, way: Way, content: &str, step: usize) {
    let (folder, path) = (stage.path("app"), stage.path("app/tls/store"));
    match way {
        Way::Rename => replace(&path, content),
        Way::InPlace => _ = put(&path, content),
        Way::Recreate => {
            fs::remove_file(&path).unwrap();
            put(&path, content);
        }
        Way::SwapLink => relink(&path, stage.put(&format!("target-{step}"), content)),
        Way::SwapFolder => {
            stage.put("next/tls/store", content);
            fs::rename(&folder, stage.path(&format!("old-{step}"))).unwrap();
            fs::rename(stage.path("next"), &folder).unwrap();
        }
        Way::RemakeFolder => {
            fs::remove_dir_all(&folder).unwrap();
            put(&path, content);
        }
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(687),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn only_good_stores_are_served_and_the_last_one_always(
        rounds in prop::collection::vec((prop::collection::vec((way(), content()), 0..8), way()), 1..4),
    ) {
        let stage = Stage::new();
        let mut good = vec![stage.ca.issue()];
        let bundle = stage.follow(Store::at(stage.put("app/tls/store", good[0].pem())));
        let served = Record::new();
        let record = served.clone();
        bundle.on_reload(move |generation| {
            record.push(generation.clone());
            Ok(())
        })?;

        let mut steps = 0..;
        for (burst, last) in rounds {
            for (way, content) in burst.into_iter().chain([(last, Content::Good)]) {
                let identity = stage.ca.issue();
                let text = match content {
                    Content::Good => identity.pem(),
                    Content::Expired => stage.ca.issue_expired().pem(),
                    Content::Mismatched => stage.ca.issue().key_pem + &identity.chain_pem,
                    Content::CutShort => identity.pem()[..identity.pem().len() - 100].to_owned(),
                };
                install(&stage, way, &text, steps.next().unwrap());
                good.extend(matches!(content, Content::Good).then_some(identity));
            }
            await_served(&bundle, good.last().unwrap());
        }
        for generation in served.all() {
            prop_assert!(good.iter().any(|identity| identity.is_in(&generation)));
        }
    }
}
