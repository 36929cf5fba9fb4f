//! `-offline`, `-recursive`, `-source-map`, `-json` and `-from-module`.

use super::*;

const LOCK: &str = ".subsoil.lock.hcl";

#[test]
fn offline_takes_the_last_answers_and_lists_all_that_is_lacking() {
    let (server, root) = scene();
    let repository = server.tagged(&[("main.tf", module("v1") + &call("inner", NET))]);
    server.release(&["1.0.0"]);
    let git = repository.source("?ref=v1");
    root.calls(&[("a", &git)]).get();
    server.reset();

    let other = root.sibling("other");
    other.calls(&[("a", &git)]).run(&["init", "-offline"]).succeeds();
    assert_eq!(other.read(LOCK), root.read(LOCK));
    let calls = [
        call("git", &repository.source("?ref=main")),
        call("zip", &server.url("/files/1.0.0.zip")),
        call("pointer", &server.url("/pointer")),
        versioned("net", NET, "2.0.0"),
        "resource \"null_resource\" \"x\" {}\n".to_owned(),
    ];
    let outcome = other.write("main.tf", calls.concat()).run(&["init", "-offline"]).fails();
    let outcome = outcome.says("\"git\" needs").says("\"zip\" needs").says("\"pointer\" needs");
    outcome.says("acme/net/aws (2.0.0)").says("hashicorp/null");
    assert_eq!(other.marker("a"), "v1");
    assert!(server.requests("").is_empty());
}

#[test]
fn recursive_installs_each_root_and_asks_once() {
    let (server, top) = scene();
    server.release(&["1.0.0"]);
    for dir in ["envs/dev", "envs/prod"] {
        top.write(format!("{dir}/main.tf"), call("a", NET) + &call("b", "../../common"));
    }
    for dir in ["common", "modules/unused", "ignored"] {
        top.write(format!("{dir}/main.tf"), call("c", NET));
    }
    top.write(".gitignore", "ignored\n").write("broken/main.tf", call("a", "./missing"));
    top.run(&["init", "-recursive"])
        .fails()
        .says("envs/prod: Installed 2 modules.")
        .says("Failed in 1 of 3 roots: broken.");
    assert_eq!(server.requests("/v1/modules/acme/net/aws/versions").len(), 1);
    assert_eq!(server.downloads().len(), 1);

    let dev = top.sibling("project/envs/dev");
    assert_eq!(dev.record("b")["Dir"], "../../common");
    assert_eq!(dev.marker("b.c"), "1.0.0");
    dev.run(&["init", "-locked"]).succeeds().says("up to date");
    top.write("broken/main.tf", "");
    top.run(&["get", "-recursive", "-locked"]).succeeds().says("Installed 3 roots.");
}

#[test]
fn a_source_map_is_announced_and_leaves_no_trace() {
    let (server, root) = scene();
    let repository = server.tagged(&[("sub/main.tf", module("real"))]);
    let fork = server.repository("fork");
    fork.commit(&[("sub/main.tf", module("fork"))]);
    fork.tag("v1");
    server.release(&["1.0.0"]);
    root.write("my work/sub/main.tf", module("local") + &call("extra", &fork.source("//sub")));
    let calls = [call("a", &repository.source("//sub?ref=v1")), versioned("b", NET, "~> 1.0")];
    root.write("main.tf", calls.concat());
    root.get();
    let lock = root.read(LOCK);

    let mut mapped = root.clone();
    mapped.env("SUBSOIL_SOURCE_MAP", format!("{}=./my work,{NET}=./my work/sub", repository.url));
    for _ in 0..2 {
        mapped.get().says("The source map redirects").says("not locked: a, b");
        assert_eq!([root.marker("a"), root.marker("b")], ["local", "local"]);
        assert_eq!(root.record("b")["Version"], "1.0.0");
    }
    let to_fork = format!("-source-map={}={}", repository.source(""), fork.source(""));
    root.run(&["get", "-locked", &to_fork]).succeeds();
    assert_eq!([root.marker("a"), root.marker("b")], ["fork", "1.0.0"]);
    assert_eq!(root.read(LOCK), lock);

    root.run(&["get", "-source-map", &format!("{HOST}/acme/ne=./nowhere")]).succeeds();
    assert_eq!([root.marker("a"), root.marker("b")], ["real", "1.0.0"]);
    assert_eq!(root.read(LOCK), lock);
    root.run(&["get", "-source-map", &format!("{NET}=./nowhere")]).fails().says("nowhere");
    root.run(&["get", "-source-map", "nothing"]).fails().says("FROM=TO");
}

#[test]
fn json_is_a_line_for_each_message() {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    let first = |outcome: Outcome| {
        let lines = outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap());
        Vec::<Value>::from_iter(lines).remove(0)
    };
    let done = first(root.calls(&[("a", NET)]).run(&["init", "-json"]).succeeds());
    assert_eq!((&done["type"], &done["@level"]), (&"log".into(), &"info".into()));
    let failed = first(root.calls(&[("a", "./gone")]).run(&["get", "-json"]).fails());
    assert_eq!(failed["diagnostic"]["range"]["start"]["line"], 2);
}

#[test]
fn from_module_fills_only_an_empty_directory() {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    let repository = server.tagged(&[("example/main.tf", call("a", NET))]);
    let init = ["init", &format!("-from-module={}", repository.source("//example"))];
    root.run(&init).succeeds();
    assert_eq!(root.marker("a"), "1.0.0");
    root.write("main.tf", "# mine").run(&init).fails().says("needs an empty directory");
    assert_eq!(root.read("main.tf"), "# mine");
}
