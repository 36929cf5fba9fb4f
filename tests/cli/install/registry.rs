//! Modules from a registry.

use super::*;

#[test]
fn each_call_gets_its_own_best_version() {
    let (server, root) = scene();
    server.release(&["1.10.0", "1.2.0", "2.0.0", "2.1.0-rc.1"]);
    let calls =
        [call("any", NET), versioned("one", NET, "~> 1.2"), versioned("rc", NET, "2.1.0-rc.1")];
    root.write("main.tf", calls.concat()).get();
    for (key, version) in [("any", "2.0.0"), ("one", "1.10.0"), ("rc", "2.1.0-rc.1")] {
        assert_eq!(root.marker(key), version);
        assert_eq!(root.record(key)["Version"], version);
    }
    assert_eq!(server.requests("/v1/modules/acme/net/aws/versions").len(), 1);
}

#[test]
fn the_locations_subdirectory_comes_before_the_calls() {
    let (server, root) = scene();
    let repository = server.tagged(&[("pkg/sub/main.tf", module("sub"))]);
    server.publish("acme/net/aws", "1.0.0", &repository.source("//pkg?ref=v1"));
    for root in [root.sibling("cold"), root.sibling("warm")] {
        root.calls(&[("a", "acme/net/aws//sub")]).get();
        assert_eq!(root.record("a")["Dir"], ".terraform/modules/a/pkg/sub");
        assert_eq!(root.record("a")["Source"], "acme/net/aws//sub");
    }
}

#[test]
fn a_warm_cache_asks_only_about_ranges() {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    root.calls(&[("a", NET)]).get();
    server.reset();
    root.sibling("exact").write("main.tf", versioned("a", NET, "1.0.0")).get();
    assert!(server.requests("").is_empty());
    root.sibling("range").write("main.tf", versioned("a", NET, "~> 1.0")).get();
    assert!(matches!(&server.requests("")[..], [only] if only.path.ends_with("/versions")));
}

#[test]
fn one_address_at_two_registries_is_cached_apart() {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    root.write("main.tf", versioned("a", NET, "1.0.0")).get();
    let vetted = Server::start();
    let url = vetted.file("a.zip", zip(&[("main.tf", module("vetted"))]));
    vetted.publish("acme/net/aws", "1.0.0", &url);
    let other = root.sibling("other");
    other.write("main.tf", versioned("a", NET, "1.0.0"));
    other.run(&["get", "-host", &format!("{HOST}={}", vetted.url("/"))]).succeeds();
    assert_eq!(other.marker("a"), "vetted");
}

#[test]
fn a_version_is_kept_until_it_no_longer_suits_or_is_upgraded() {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    root.write("main.tf", versioned("a", NET, "~> 1.0")).get();
    server.release(&["1.1.0", "2.0.0"]);
    root.write("main.tf", versioned("a", NET, ">= 1.0")).get();
    assert_eq!(root.marker("a"), "1.0.0");
    root.write("main.tf", versioned("a", NET, "~> 1.1")).get();
    assert_eq!(root.marker("a"), "1.1.0");
    root.calls(&[("a", NET)])
        .run(&["init", "-upgrade", "-backend=false", "-input=false"])
        .succeeds();
    assert_eq!(root.marker("a"), "2.0.0");
}

#[test]
fn mistakes_name_their_cause_and_the_next_step() {
    let (server, mut root) = scene();
    server.release(&["1.0.0", "1.1.0"]);
    root.write("main.tf", versioned("a", NET, ">= 2")).run(&["get"]).fails().says("1.1.0, 1.0.0");
    root.refuses(&format!("{HOST}/acme/nett/aws")).says("has no module acme/nett/aws");
    server.publish("acme/gone/aws", "1.0.0", &format!("/files/gone.zip?s={SECRET}"));
    root.refuses(&format!("{HOST}/acme/gone/aws")).says("gone.zip").never_says(SECRET);
    server.require("/v1/", &format!("Bearer {SECRET}"));
    root.refuses(NET).says("TF_TOKEN_registry_example_test");
    root.env("TF_TOKEN_registry_example_test", SECRET).get();
    assert!(
        server.requests("/files/").iter().all(|sent| !sent.headers.contains_key("authorization"))
    );
}
