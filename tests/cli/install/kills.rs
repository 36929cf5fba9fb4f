//! Runs that are killed at random moments, eight at a time on one cache.
//!
//! `SUBSOIL_TEST_KILLS` sets how many.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use subsoil_installer::listing::{self, Kind};

use super::*;

const AT_ONCE: usize = 8;

/// Everything in a root. A call may use the root's copy of a package or its own, so its files are
/// read as it sees them.
fn tree(root: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    let mut pending = vec![PathBuf::new()];
    while let Some(directory) = pending.pop() {
        for item in listing::list(&root.path(&directory)).unwrap() {
            let path = directory.join(item.path);
            match item.kind {
                _ if path.iter().any(|part| part == ".package" || part == ".packages") => {}
                Kind::Directory => {}
                _ if root.path(&path).is_dir() => pending.push(path),
                _ => drop(files.insert(path.clone(), fs::read(root.path(&path)).unwrap())),
            }
        }
    }
    files
}

#[test]
fn a_rerun_after_any_kill_equals_a_clean_install() {
    let (server, clean) = scene();
    let files = |marker: &str| {
        let main = module(marker).into_bytes();
        [("a/main.tf", main.clone()), ("b/main.tf", main), ("docs/ballast", ballast())]
    };
    let repository = server.tagged(&files("old"));
    repository.commit(&files("new"));
    server.publish("acme/net/aws", "1.0.0", &server.file("a.zip", zip(&files("zip"))));
    let configuration = |revision: &str| {
        let git = |name| call(name, &repository.source(&format!("//{name}?ref={revision}")));
        [git("a"), git("b"), call("c", &format!("{NET}//a"))].concat()
    };
    clean.write("main.tf", configuration("main")).get();
    let expected = tree(&clean);

    let kills = std::env::var("SUBSOIL_TEST_KILLS").map_or(16, |kills| kills.parse().unwrap());
    // How long each kind of run takes, in microseconds, as far as is known so far.
    let spans = [const { AtomicU64::new(200_000) }; 3];
    let killed = AtomicUsize::new(0);
    let attempt = |number: usize| {
        let root = clean.sibling(&format!("root{number}"));
        // A third install afresh, a third change an installation, and a third update one.
        let args = if number % 3 == 2 { &["get", "-update"][..] } else { &["get"] };
        if let Some(before) = [None, Some("v1"), Some("main")][number % 3] {
            root.write("main.tf", configuration(before)).get();
        }
        let mut child = root
            .write("main.tf", configuration("main"))
            .command(args)
            .process_group(0)
            .spawn()
            .unwrap();
        let (span, began) = (&spans[number % 3], Instant::now());
        let limit = span.load(Ordering::Relaxed);
        let moment = StdRng::seed_from_u64(number as u64).random_range(0..=limit);
        while began.elapsed().as_micros() < moment.into() && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(2));
        }
        let taken = began.elapsed().as_micros() as u64;
        if child.try_wait().unwrap().is_none() {
            root.run_program("sh", &["-c", &format!("kill -9 -{}", child.id())]);
        }
        let was_killed = child.wait().unwrap().code().is_none();
        killed.fetch_add(was_killed.into(), Ordering::Relaxed);
        span.store(if was_killed { limit + limit / 8 } else { taken }, Ordering::Relaxed);
        root.get();
        assert!(tree(&root) == expected, "root {number} has {:?}", tree(&root).keys());
        root.run(&["get", "-locked", "-verify"]).succeeds();
    };
    // A run that had already ended does not count.
    for round in (0..).take_while(|_| killed.load(Ordering::Relaxed) < kills) {
        clean.run(&["cache", "clean"]).succeeds();
        thread::scope(|scope| {
            for number in round * AT_ONCE..(round + 1) * AT_ONCE {
                scope.spawn(move || attempt(number));
            }
        });
    }
}
