//! Archives over HTTP, and URLs that point at a package.

use std::io::Write;

use std::os::unix::fs::PermissionsExt;

use tar::EntryType::{self, Link, Regular, Symlink};

use super::*;
use crate::support::Reply;

const XZ: &[u8] = include_bytes!("../../../fixtures/archives/module.tar.xz");
const BZ2: &[u8] = include_bytes!("../../../fixtures/archives/module.tar.bz2");

/// Names are stored exactly as given. The text is a file's contents or a link's target.
fn tgz(entries: &[(&str, EntryType, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, kind, text) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(*kind);
        header.set_mode(if name.ends_with(".sh") { 0o755 } else { 0o644 });
        let contents = if kind.is_file() { text.as_bytes() } else { &[] };
        if !kind.is_file() {
            header.set_link_name_literal(text).unwrap();
        }
        header.set_size(contents.len() as u64);
        header.set_cksum();
        archive.append(&header, contents).unwrap();
    }
    gzip(&archive.into_inner().unwrap())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_format() {
    let (server, root) = scene();
    let main = module("packed");
    let zipped = zip(&[("main.tf", &*main), ("bin/run.sh", "")]);
    let gzipped = tgz(&[("./main.tf", Regular, &main), ("bin/run.sh", Regular, "")]);
    let sources = [
        ("zip", server.file("a.zip", zipped.clone())),
        ("tgz", server.file("a.tar.gz", gzipped)),
        ("bz2", server.file("a.tar.bz2", BZ2)),
        ("xz", server.file("a.txz", XZ)),
        ("query", server.file("download", zipped) + "?sig=a%2Fb+c&archive=zip"),
    ];
    root.calls(&sources.each_ref().map(|(name, source)| (*name, source.as_str()))).get();
    for (key, _) in sources {
        assert_eq!(root.marker(key), "packed");
        assert_ne!(
            root.file(key, "bin/run.sh").metadata().unwrap().permissions().mode() & 0o100,
            0
        );
    }
    assert_eq!(server.requests("/files/download")[0].query, "sig=a%2Fb+c");
}

#[test]
fn a_glob_finds_the_top_directory() {
    let (server, root) = scene();
    let source = server.file("a.zip", zip(&[("net-1.0/a/main.tf", module("a"))])) + "//*/a";
    root.calls(&[("a", &source)]).get();
    assert_eq!(root.record("a")["Dir"], ".terraform/modules/a/net-1.0/a");
    assert_eq!(root.record("a")["Source"], source);
}

#[test]
fn links_become_plain_files() {
    let (server, root) = scene();
    let archive = tgz(&[("a", Regular, "text"), ("soft", Symlink, "a"), ("hard", Link, "a")]);
    root.calls(&[("a", &server.file("a.tgz", archive))]).get();
    assert_eq!(["soft", "hard"].map(|name| root.read(root.file("a", name))), ["", "text"]);
}

#[test]
fn checksums_are_compared_and_spare_the_request() {
    use sha2::Digest;
    let (server, root) = scene();
    let (url, digest) = (server.file("a.txz", XZ), hex::encode(sha2::Sha256::digest(XZ)));
    let list = server.file("SUMS", format!("{}  b.txz\n{digest} *a.txz\n", "0".repeat(64)));
    let (named, listed) =
        (format!("{url}?checksum=sha256:{digest}"), format!("{url}?checksum=file:{list}"));
    root.calls(&[("a", &named), ("b", &listed)]).get();
    server.reset();
    root.sibling("warm").calls(&[("a", &format!("{url}?checksum={digest}"))]).get();
    assert!(server.requests("").is_empty());
    root.refuses(&format!("{url}?checksum=sha256:{}", "0".repeat(64))).says(&digest);
    root.refuses(&format!("{url}?checksum=md5:{digest}")).says("is not a checksum");
}

#[test]
fn an_archive_is_revalidated() {
    let (server, root) = scene();
    let serve = |marker| {
        let reply = Reply::ok(zip(&[("main.tf", module(marker))])).header("ETag", marker);
        server.route("/files/a.zip", reply)
    };
    let url = serve("old");
    root.calls(&[("a", &url)]).get();
    root.run(&["get", "-update"]).succeeds();
    assert_eq!((server.requests("").len(), server.downloads().len()), (2, 1));
    serve("new");
    root.run(&["get", "-update"]).succeeds();
    assert_eq!(root.marker("a"), "new");
}

#[test]
fn netrc_supplies_a_login() {
    let (server, root) = scene();
    let url = server.file("a.txz", XZ);
    server.require("/files/", BASIC);
    root.refuses(&url).says("401").says("~/.netrc");
    let login = format!("machine {} login ci password {SECRET}\n", server.host());
    root.write(root.home().join(".netrc"), login).get();
}

#[test]
fn entries_that_lead_out_are_refused_by_name() {
    let (server, root) = scene();
    let (home, absolute) = (root.home(), root.home().join("stray"));
    let archives = [
        ("tgz", tgz(&[("../stray", Regular, "")])),
        ("tgz", tgz(&[(absolute.to_str().unwrap(), Regular, "")])),
        ("tgz", tgz(&[("link", Symlink, home.to_str().unwrap()), ("link/stray", Regular, "")])),
        ("tgz", tgz(&[("link", Link, "../stray")])),
        ("zip", zip(&[("a/../../stray", "")])),
    ];
    for (format, archive) in archives {
        root.refuses(&server.file(&format!("a.{format}"), archive)).says("stray\" leads");
    }
    assert!(!absolute.exists());
}

#[test]
fn damaged_and_oversized_archives_are_refused() {
    let (server, root) = scene();
    root.refuses(&server.file("a.zip", "<html>Sign in</html>")).says("cannot be unpacked");
    root.refuses(&server.file("a.txz", &XZ[..XZ.len() - 20])).says("cannot be unpacked");
    root.refuses(&(server.file("a", XZ) + "?archive=rar")).says("is not a format");
    let mut header = tar::Header::new_gnu();
    header.set_path("huge").unwrap();
    header.set_size(3 << 30);
    header.set_cksum();
    root.refuses(&server.file("a.tgz", gzip(header.as_bytes()))).says("more than 2 GiB");
}

#[test]
fn indirection_by_header_and_by_meta_tag() {
    let (server, root) = scene();
    let repository = server.tagged(&[("sub/main.tf", module("sub")), ("main.tf", module("top"))]);
    let pointer = Reply::status(200).header("X-Terraform-Get", &repository.source("//sub?ref=v1"));
    let header = server.route("/header", pointer);
    let page = format!(
        "<head><!-- <meta name=\"terraform-get\" content=\"old\"> -->\n\
         <META content='{header}' name=terraform-get></head>"
    );
    root.calls(&[("a", &header), ("b", &server.route("/meta", Reply::ok(page)))]).get();
    assert_eq!([root.marker("a"), root.marker("b")], ["sub", "sub"]);
    assert_eq!(root.record("a")["Dir"], ".terraform/modules/a");
    assert!(matches!(&server.requests("/header")[..], [only] if only.query == "terraform-get=1"));

    let endless = Reply::status(200).header("X-Terraform-Get", &server.url("/loop"));
    root.refuses(&server.route("/loop", endless)).says("more than 10 times");
    root.refuses(&server.route("/page", Reply::ok("hello"))).says("?archive=zip");
}
