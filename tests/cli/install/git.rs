//! Git sources, against real repositories.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

#[test]
fn every_kind_of_ref() {
    let (server, root) = scene();
    let repository = server.repository("net");
    let first = repository.commit(&[("main.tf", module("first"))]);
    repository.commit(&[("main.tf", module("tag"))]);
    repository.tag("v1");
    repository.tag("both");
    repository.commit(&[("main.tf", module("tip"))]);
    repository.git(&["branch", "both"]);
    repository.git(&["switch", "--quiet", "--create", "topic/x"]);
    repository.commit(&[("main.tf", module("topic"))]);
    repository.git(&["switch", "--quiet", "main"]);
    let cases = [
        ("", "tip"),
        ("HEAD", "tip"),
        ("v1", "tag"),
        ("refs/tags/v1", "tag"),
        ("topic%2Fx", "topic"),
        ("origin/topic/x", "topic"),
        ("both", "tag"),
        ("both&depth=1", "tip"),
        ("main~1", "tag"),
        ("HEAD~2", "first"),
        (&first, "first"),
        (&first[..8], "first"),
    ];
    let source = |name| repository.source(&format!("?ref={name}"));
    let calls =
        cases.iter().enumerate().map(|(n, (name, _))| call(&format!("m{n}"), &source(name)));
    root.write("main.tf", calls.collect::<String>()).get();
    for (n, (name, marker)) in cases.iter().enumerate() {
        assert_eq!(root.marker(&format!("m{n}")), *marker, "ref={name}");
    }
}

#[test]
fn one_transfer_without_history_serves_all_refs_and_subdirectories() {
    let (server, root) = scene();
    let repository = server.repository("net");
    repository.commit(&[("ballast", ballast())]);
    fs::remove_file(repository.path.join("ballast")).unwrap();
    for tag in ["v1", "v2"] {
        repository.commit(&[("a/main.tf", module(tag)), ("b/main.tf", module("b"))]);
        repository.tag(tag);
    }
    let [a, b, c] = ["//a?ref=v1", "//a?ref=v2", "//b?ref=v2"].map(|end| repository.source(end));
    root.calls(&[("a", &a), ("b", &b), ("c", &c)]).get().says("2 packages fetched");
    assert_eq!(["a", "b", "c"].map(|key| root.marker(key)), ["v1", "v2", "b"]);
    assert!(matches!(server.downloads()[..], [size] if size < BALLAST / 10));
}

#[test]
fn a_new_tag_transfers_only_what_changed() {
    let (server, root) = scene();
    let repository = server.tagged(&[("ballast", ballast())]);
    root.calls(&[("a", &repository.source("?ref=v1"))]).get();
    repository.commit(&[("main.tf", module("v2"))]);
    repository.tag("v2");
    server.reset();
    root.calls(&[("a", &repository.source("?ref=v2"))]).get();
    assert_eq!(fs::read(root.file("a", "ballast")).unwrap(), ballast());
    assert!(matches!(server.downloads()[..], [size] if size < BALLAST / 10));
}

#[test]
fn a_warm_cache_asks_only_about_names() {
    let (server, root) = scene();
    let repository = server.tagged(&[("main.tf", module("old"))]);
    let commit = repository.source(&format!("?ref={}", repository.git(&["rev-parse", "HEAD"])));
    let tag = repository.source("?ref=v1");
    root.calls(&[("a", &tag)]).get();
    server.reset();
    root.sibling("pinned").calls(&[("a", &commit)]).get().says("1 from the cache");
    assert!(server.requests("").is_empty());
    root.sibling("named").calls(&[("a", &tag)]).get();
    assert!(server.downloads().is_empty());

    repository.commit(&[("main.tf", module("new"))]);
    repository.tag("v1");
    let moved = root.sibling("moved");
    moved.calls(&[("a", &tag)]).get();
    assert_eq!(moved.marker("a"), "new");
}

#[test]
fn a_server_that_gives_only_branches_and_tags_still_works() {
    let (server, root) = scene();
    root.write(root.home().join(".gitconfig"), "[protocol]\nversion = 0\n");
    let repository = server.repository("net");
    let old = repository.commit(&[("main.tf", module("old"))]);
    repository.commit(&[("main.tf", module("new"))]);
    root.calls(&[("a", &repository.source(&format!("?ref={old}")))]).get();
    assert_eq!(root.marker("a"), "old");
}

#[test]
fn files_are_those_of_a_checkout() {
    let cases = [
        ("", "x $Id$\n"),
        ("*.txt eol=crlf", "x $Id$\r\n"),
        ("*.txt filter=upper", "X $ID$\n"),
        ("*.txt ident", "x $Id: BLOB $\n"),
        ("*.txt export-ignore", "x $Id$\n"),
    ];
    for (attributes, expected) in cases {
        let (server, root) = scene();
        root.write(root.home().join(".gitconfig"), "[filter \"upper\"]\nsmudge = tr a-z A-Z\n");
        let repository = server.repository("net");
        symlink("run.sh", repository.path.join("link")).unwrap();
        let script = repository.path.join("run.sh");
        fs::write(&script, "").unwrap();
        fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
        repository.commit(&[("a b.txt", "x $Id$\n"), (".gitattributes", attributes)]);
        root.calls(&[("a", &repository.source(""))]).get();

        let blob = repository.git(&["rev-parse", "HEAD:a b.txt"]);
        assert_eq!(root.read(root.file("a", "a b.txt")), expected.replace("BLOB", &blob));
        let mode = |name| root.file("a", name).metadata().unwrap().permissions().mode() & 0o100;
        assert_eq!([mode("run.sh"), mode("a b.txt")], [0o100, 0]);
        assert_eq!(root.file("a", "link").read_link().unwrap(), PathBuf::from("run.sh"));
    }
}

#[test]
fn a_filter_that_is_set_up_later_takes_effect() {
    let (server, root) = scene();
    let repository = server.tagged(&[("big", "pointer"), (".gitattributes", "big filter=upper")]);
    server.publish("acme/net/aws", "1.0.0", &repository.source("?ref=v1"));
    root.calls(&[("a", NET)]).get();
    assert_eq!(root.read(root.file("a", "big")), "pointer");
    root.write(root.home().join(".gitconfig"), "[filter \"upper\"]\nsmudge = tr a-z A-Z\n");
    let later = root.sibling("later");
    later.calls(&[("a", NET)]).get();
    assert_eq!(later.read(later.file("a", "big")), "POINTER");
}

#[test]
fn submodules_are_at_their_recorded_commits() {
    let (server, root) = scene();
    let inner = server.repository("inner");
    let pinned = inner.commit(&[("main.tf", module("pinned"))]);
    inner.commit(&[("main.tf", module("later"))]);
    let outer = server.repository("outer");
    let declaration = "[submodule \"dep\"]\npath = dep\nurl = ../inner.git\n".to_owned();
    outer.commit(&[(".gitmodules", declaration), ("main.tf", call("dep", "./dep"))]);
    outer.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{pinned},dep")]);
    outer.git(&["commit", "--quiet", "--message=submodule"]);
    root.calls(&[("a", &outer.source(""))]).get();
    assert_eq!(root.marker("a.dep"), "pinned");
    assert!(!root.file("a.dep", ".git").exists());
}

#[test]
fn shorthands_go_through_the_users_git_settings() {
    let (server, root) = scene();
    let rules = format!(
        "[url \"{}\"]\ninsteadOf = https://github.com/acme/\ninsteadOf = ssh://git@git.example.test/\n",
        server.url("/git/")
    );
    root.write(root.home().join(".gitconfig"), rules);
    server.tagged(&[("sub/main.tf", module("sub"))]);
    let (github, scp) = ("github.com/acme/net/sub?ref=v1", "git@git.example.test:net.git//sub");
    root.calls(&[("a", github), ("b", scp)]).get();
    assert_eq!(root.record("a")["Source"], "git::https://github.com/acme/net.git//sub?ref=v1");
    assert_eq!([root.marker("a"), root.marker("b")], ["sub", "sub"]);
}

#[test]
fn an_ssh_key_reaches_ssh() {
    let (server, mut root) = scene();
    // Stands in for ssh: checks the key given with -i, then runs git's command on this machine.
    let ssh = r#"f() { for a; do [ "$last" = -i ] && key=$(cat "$a"); last=$a; done;
        [ "$key" = "~~~key" ] && exec sh -c "git ${last#git-}"; }; f"#;
    root.env("GIT_SSH_COMMAND", ssh).env("GIT_SSH_VARIANT", "ssh");
    let path = server.tagged(&[("main.tf", module("v1"))]).path;
    let source = format!("git::ssh://git@git.example.test{}?sshkey=fn5+a2V5", path.display());
    root.calls(&[("a", &source)]).get().never_says("fn5+a2V5");
    assert_eq!(root.marker("a"), "v1");
}

#[test]
fn a_run_from_a_git_hook_leaves_that_repository_alone() {
    let (server, mut root) = scene();
    let own = server.repository("own");
    own.commit(&[("file", "mine")]);
    root.env("GIT_DIR", own.path.join(".git")).env("GIT_WORK_TREE", &own.path);
    root.env("GIT_INDEX_FILE", own.path.join(".git/index"));
    let repository =
        server.tagged(&[("main.tf", &*module("v1")), (".gitattributes", "x filter=y")]);
    root.calls(&[("a", &repository.source(""))]).get();
    assert_eq!(root.marker("a"), "v1");
    assert_eq!(own.git(&["status", "--porcelain"]), "");
}

#[test]
fn mistakes_name_their_cause_and_the_next_step() {
    let (server, root) = scene();
    let repository = server.tagged(&[("modules/network/main.tf", ""), ("modules/dns/main.tf", "")]);
    repository.tag("v1.2.0");
    root.refuses(&repository.source("?ref=1.2.0"))
        .says("has no tag, branch or commit \"1.2.0\"")
        .says("Did you mean `v1.2.0`?");
    root.refuses(&repository.source("?ref=--upload-pack=x")).says("No such git ref");
    root.refuses(&repository.source(&format!("?ref={}", "1".repeat(40))))
        .says("has no commit 1111");
    root.refuses(&repository.source("//modules/netwrok")).says("Did you mean `modules/network`?");
    root.refuses(&repository.source("//modules/*")).says("matches 2 directories");
    root.refuses(&format!("git::{}", server.url("/git/other.git"))).says("No such git repository");
    root.refuses(&repository.url).says(&format!("write {}", repository.source("")));
    server.require("/git/", BASIC);
    root.refuses(&repository.source("")).says("refused access").says("credential helper");
    drop(server);
    root.refuses(&repository.source("")).says("Cannot reach the git server");
}

#[test]
fn a_missing_commit_is_blamed_on_its_own_call() {
    let (server, root) = scene();
    let repository = server.tagged(&[("main.tf", "")]);
    let missing = repository.source(&format!("?ref={}", "1".repeat(40)));
    root.calls(&[("good", &repository.source("?ref=v1")), ("bad", &missing)]);
    root.run(&["get"]).fails().says("main.tf:5").never_says("main.tf:2");
}

#[test]
fn a_subdirectory_cannot_lead_out_through_a_symlink() {
    let (server, root) = scene();
    let repository = server.repository("net");
    symlink(root.home(), repository.path.join("out")).unwrap();
    repository.commit(&[("main.tf", "")]);
    root.refuses(&repository.source("//out")).says("leads through a symlink out of the package");
}

#[test]
fn a_password_is_neither_printed_nor_cached() {
    let (server, root) = scene();
    let repository =
        server.tagged(&[("main.tf", &*module("v1")), (".gitattributes", "x filter=y")]);
    server.require("/git/", BASIC);
    let source = repository.source("").replace("://", &format!("://ci:{SECRET}@"));
    root.calls(&[("a", &source)]).get().never_says(SECRET);
    root.refuses(&format!("{source}?ref=missing")).never_says(SECRET);
    for path in root.cached_files() {
        let contents = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        assert!(!contents.contains(SECRET), "{}", path.display());
    }
}

#[test]
fn settings_for_the_enclosing_directory_apply() {
    let (server, root) = scene();
    server.tagged(&[("main.tf", module("v1"))]);
    let rule = format!("[url \"{}\"]\ninsteadOf = {}\n", server.url("/git/"), server.url("/work/"));
    root.write(root.home().join("work.inc"), rule);
    root.write(
        root.home().join(".gitconfig"),
        "[includeIf \"gitdir:project/\"]\npath = work.inc\n",
    );
    let source = format!("git::{}", server.url("/work/net.git"));
    root.sibling("elsewhere").refuses(&source);
    root.run_program("git", &["init"]).succeeds();
    root.calls(&[("a", &source)]).get();
    assert_eq!(root.marker("a"), "v1");
}
