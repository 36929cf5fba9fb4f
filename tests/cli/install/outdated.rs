//! `outdated`.

use super::*;

#[test]
fn lists_current_allowed_and_newest() {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    let repository = server.tagged(&[("main.tf", "")]);
    root.write("main.tf", call("app", "./app") + &call("dns", &repository.source("?ref=v1")));
    root.write("app/main.tf", versioned("net", NET, "~> 1.0")).get();
    root.run(&["outdated"]).succeeds().says("No newer versions for 2 versioned calls");

    server.release(&["1.1.0", "2.0.0", "3.0.0-rc.1"]);
    repository.tag("v2");
    server.reset();
    assert_eq!(
        root.run(&["outdated"]).succeeds().stdout,
        format!(
            "CALL           MODULE  CURRENT  ALLOWED  NEWEST  SOURCE\n\
             app/main.tf:2  net     1.0.0    1.1.0    2.0.0   {NET}\n\
             main.tf:5      dns     v1       v1       v2      {}\n\
             Newer versions for 2 of 2 versioned calls.\n",
            repository.source("")
        )
    );
    assert!(server.downloads().is_empty());
    let first = &root.run(&["outdated", "-json"]).succeeds().json()["modules"][0];
    assert_eq!(
        [&first["constraint"], &first["current"], &first["newest"]],
        ["~> 1.0", "1.0.0", "2.0.0"]
    );
}

#[test]
fn write_changes_versions_and_nothing_else() {
    let (server, root) = scene();
    server.release(&["1.0.0", "2.1.3"]);
    let repository = server.tagged(&[("main.tf", "")]);
    for tag in ["v1.9.0", "v1.10.0", "v2.0.0-rc.1", "s3/1.0.0", "s3/1.2.0", "z/9.0.0", "1-2.0"] {
        repository.tag(tag);
    }
    repository.git(&["branch", "v1.0.0"]);
    let constraints = [
        ("1.0.0", "2.1.3"),
        ("= v1.0", "= v2.1.3"),
        ("~>1.0", "~>2.1"),
        ("~> 1.0.0", "~> 2.1.3"),
        ("~> 2.0", "~> 2.0"),
        (">= 1, < 2", ">= 1, < 2"),
        ("~> 1.0, != 1.1", "~> 1.0, != 1.1"),
        ("3.0.0-rc.1", "3.0.0-rc.1"),
    ];
    let queries = [
        ("//v1.9.0?ref=v1.9.0&depth=1", "//v1.9.0?ref=v1.10.0&depth=1"),
        ("?depth=1&ref=s3%2F1.0.0", "?depth=1&ref=s3%2F1.2.0"),
        ("?ref=refs/tags/v1.9.0", "?ref=refs/tags/v1.10.0"),
        ("?ref=v1", "?ref=v1"),
        ("?ref=v1.0.0", "?ref=v1.0.0"),
        ("?ref=main", "?ref=main"),
    ];
    let files = |pick: fn((&'static str, &'static str)) -> &'static str| {
        let registry =
            constraints.map(pick).map(|version| format!("{NET}\" # 1.0.0\nversion=\"{version}"));
        let sources = registry.into_iter().chain(queries.map(|it| repository.source(pick(it))));
        let calls = sources.enumerate().map(|(index, source)| call(&format!("m{index}"), &source));
        let version = pick(constraints[0]);
        [
            format!("\u{feff}{}", String::from_iter(calls).trim_end().replace('\n', "\r\n")),
            format!(r#"{{"module": {{"j": {{"source": "{NET}",  "version": "{version}"}}}}}}"#),
        ]
    };
    let (names, before) = (["my root/main.tf", "other/main.tf.json"], files(|(old, _)| old));
    root.write(names[0], &before[0]).write(names[1], &before[1]);
    root.run(&["outdated"]).succeeds();
    assert_eq!(names.map(|name| root.read(name)), before);
    assert_eq!(server.requests("/v1/modules/").len(), 1);
    root.run(&["outdated", "-write"])
        .succeeds()
        .says("Updated 8 calls")
        .says("Left my root/main.tf:22");
    assert_eq!(names.map(|name| root.read(name)), files(|(_, new)| new));
}

#[test]
fn a_failure_is_reported_and_spares_the_rest() {
    let (server, root) = scene();
    server.release(&["1.0.0", "2.0.0"]);
    let private = format!("git::http://ci:{SECRET}@{}/git/none.git?ref=v1.0.0", server.host());
    let broken = versioned("net", NET, "1.0.0") + "locals {";
    root.write("a/main.tf", versioned("net", NET, "1.0.0") + &call("gone", &private));
    root.write("b/main.tf", &broken);
    let outcome = root.run(&["outdated", "-write", "-json"]).fails().never_says(SECRET).json();
    assert_eq!(
        (&outcome["error_count"], &outcome["modules"][0]["written"]),
        (&2.into(), &true.into())
    );
    assert_eq!(root.read("b/main.tf"), broken);
    root.run(&["outdated", "missing"]).fails().says("missing");
}
