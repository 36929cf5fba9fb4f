use super::*;

fn parse(text: &str) -> ModuleSource {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn normal_forms_parse_back_to_themselves() {
    for (text, normal) in [
        ("./x/../mods/a/", "./mods/a"),
        (".\\mods\\b", "./mods/b"),
        ("../", "./.."),
        ("../../a", "../../a"),
        ("Acme/Net/aws//a/./b/", "Acme/Net/aws//a/b"),
        ("Reg.Test:443/acme/net/aws", "reg.test/acme/net/aws"),
        ("127.0.0.1:8443/acme/net/aws", "127.0.0.1:8443/acme/net/aws"),
        ("git::https://h.test/r.git//.?ref=a//b", "git::https://h.test/r.git//.?ref=a//b"),
        ("https://h.test/a.zip//*/a", "https://h.test/a.zip//*/a"),
        ("github.com/o/r?ref=a/b", "git::https://github.com/o/r.git?ref=a/b"),
        ("github.com/o/r.git/a//b?ref=v1", "git::https://github.com/o/r.git//a/b?ref=v1"),
        ("git::github.com/o/r/aws", "git::https://github.com/o/r.git//aws"),
        ("bitbucket.org/o/r//s", "git::https://bitbucket.org/o/r.git//s"),
        ("git@h.test:o/r//s?ref=a/b&depth=1", "git::ssh://git@h.test/o/r//s?depth=1&ref=a%2Fb"),
        ("www.googleapis.com/storage/v1/b/o", "gcs::https://www.googleapis.com/storage/v1/b/o"),
        ("b.s3-eu-west-1.amazonaws.com/k", "s3::https://s3-eu-west-1.amazonaws.com/b/k"),
        ("/srv/my modules//a", "file:///srv/my modules//a"),
        ("git::/srv/r.git", "git::file:///srv/r.git"),
    ] {
        assert_eq!(parse(text).to_string(), normal);
        assert_eq!(parse(normal), parse(text));
    }
}

#[test]
fn the_scheme_selects_the_getter_unless_one_is_named() {
    for (text, getter) in [
        ("https://h.test/r.git", Getter::Http),
        ("git::https://h.test/r.git", Getter::Git),
        ("git://h.test/r.git", Getter::Git),
        ("oci://h.test/r?tag=v1", Getter::Oci),
    ] {
        assert!(matches!(parse(text), ModuleSource::Remote(s) if s.package.getter == getter));
    }
}

#[test]
fn mistakes_come_with_advice() {
    for (text, suggestion) in [
        ("modules/x", Some("./modules/x")),
        ("..", Some("../")),
        ("gitlab.com/o/r.git", Some("git::https://gitlab.com/o/r.git")),
        ("ci@h.test:o/r.git", Some("git::ssh://ci@h.test/o/r.git")),
        ("ssh://git@h.test/r", Some("git::ssh://git@h.test/r")),
        ("git::--upload-pack=x", None),
        ("git::https://h.test/r.git//..", None),
        ("acme/net/aws//a/../../b", None),
        ("acme/net/aws?ref=v1", None),
        ("github.com/o", None),
        ("", None),
    ] {
        let error = text.parse::<ModuleSource>().unwrap_err();
        assert_eq!(error.suggestion.as_deref(), suggestion, "{text}");
    }
}

#[test]
fn a_record_qualified_by_a_peer_still_matches() {
    let call = parse("acme/net/aws//a");
    assert!(call.may_equal(&parse("registry.opentofu.org/acme/net/aws//a")));
    assert!(!call.may_equal(&parse("registry.opentofu.org/acme/net/aws")));
    assert!(!call.may_equal(&parse("reg.test/acme/net/aws//a")));
}
