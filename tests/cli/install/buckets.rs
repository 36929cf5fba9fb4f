//! `s3::` and `gcs::` sources.

use serde_json::json;

use super::*;
use crate::support::{Daemon, Reply, eventually, free_port};

const GOOGLE: &str = "gcs::https://www.googleapis.com/storage/v1/modules";
const ODD_NAME: &str = "data/a b+ü.txt";

/// An archive and a prefix are installed, kept while they stay, and fetched again when they change.
fn installs_from(root: &Sandbox, bucket: &str, put: impl Fn(&str, &[u8])) {
    put("net.zip", &zip(&[("sub/main.tf", module("zipped"))]));
    put("net/main.tf", module("loose").as_bytes());
    put(&format!("net/{}", ODD_NAME.replace(" b+ü", "%20b%2B%C3%BC")), b"odd");
    put("net-old/other.tf", b"# A neighbour of the prefix.");
    root.calls(&[("a", &format!("{bucket}/net.zip//sub")), ("b", &format!("{bucket}/net"))]);
    root.get().says("2 packages fetched");
    assert_eq!([root.marker("a"), root.marker("b")], ["zipped", "loose"]);
    assert_eq!(root.read(root.file("b", ODD_NAME)), "odd");
    assert_eq!(root.file("b", "").read_dir().unwrap().count(), 2);

    let loose = root.sibling("loose");
    loose.calls(&[("b", &format!("{bucket}/net"))]).get().says("0 packages fetched");
    put("net/main.tf", module("changed").as_bytes());
    root.run(&["get", "-update"]).succeeds();
    assert_eq!(root.marker("b"), "changed");
    root.refuses(&format!("{bucket}/ne")).says("no objects under");
    root.refuses(&format!("{bucket}/other.zip")).says("404");
}

#[test]
#[ignore = "needs weed and curl"]
fn s3_checks_signatures() {
    let root = Sandbox::new();
    let login = json!([{"accessKey": "ci", "secretKey": SECRET}]);
    let users = json!({"identities": [{"name": "ci", "credentials": login, "actions": ["Admin"]}]});
    let (port, data) = (free_port(), root.sibling("weed"));
    let ports = ["master", "volume", "filer"].iter().flat_map(|part| {
        [format!("-{part}.port={}", free_port()), format!("-{part}.port.grpc={}", free_port())]
    });
    let options = format!(
        "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
         -master.volumeSizeLimitMB=8 -volume.minFreeSpace=0 -s3 -s3.config=users.json \
         -s3.port={port} -s3.port.grpc={} -s3.port.iceberg=0 {}",
        free_port(),
        Vec::from_iter(ports).join(" "),
    );
    data.write("users.json", users.to_string());
    let _server = Daemon::start(&data, "weed", &Vec::from_iter(options.split(' ')), port);
    let (endpoint, user) = (format!("http://127.0.0.1:{port}"), format!("ci:{SECRET}"));
    let put = |name: &str, body: &[u8]| {
        let unsigned = "x-amz-content-sha256: UNSIGNED-PAYLOAD";
        let options = ["-XPUT", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", &user, "-H", unsigned];
        let options = [&options[..], &["-H", "Content-Type: text/plain"]].concat();
        eventually(|| root.upload(&format!("{endpoint}/modules/{name}"), body, &options).is_some());
    };
    put("", b"");
    let bucket = format!("s3::{endpoint}/modules");
    let mut signed = root.sibling("variables");
    signed.env("AWS_ACCESS_KEY_ID", "ci").env("AWS_SECRET_ACCESS_KEY", SECRET);
    installs_from(&signed, &bucket, put);

    let net = format!("{bucket}/net");
    root.refuses(&net).says("403").says("No usable AWS credentials");
    let keyed = |secret: &str| format!("{net}?aws_access_key_id=ci&aws_access_key_secret={secret}");
    root.refuses(&keyed("mistaken")).says("credentials are current").never_says("mistaken");
    root.calls(&[("a", &keyed(SECRET))]).get().never_says(SECRET);

    let profile = format!("[work]\naws_access_key_id = ci\naws_secret_access_key = {SECRET}\n");
    root.write(root.home().join(".aws/credentials"), profile);
    root.calls(&[("a", &format!("{net}?aws_profile=work"))]).get();

    let answer = json!({"Version": 1, "AccessKeyId": "ci", "SecretAccessKey": SECRET});
    root.write("answer.json", answer.to_string());
    root.write(
        root.home().join(".aws/config"),
        "[default]\ncredential_process = cat answer.json\n",
    );
    root.calls(&[("a", "modules.s3.eu-west-1.amazonaws.com/net")]);
    root.clone().env("AWS_ENDPOINT_URL_S3", &endpoint).get();
    assert_eq!(root.marker("a"), "changed");
    for file in root.cached_files() {
        assert!(!String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(SECRET));
    }
}

#[test]
#[ignore = "needs gcp-storage-emulator and curl"]
fn gcs_serves_archives_and_prefixes() {
    let (mut root, port) = (Sandbox::new(), free_port());
    let options = format!("start --host=127.0.0.1 --port={port} --default-bucket=modules -M");
    let options = Vec::from_iter(options.split(' '));
    let _server = Daemon::start(&root, "gcp-storage-emulator", &options, port);
    root.env("STORAGE_EMULATOR_HOST", format!("127.0.0.1:{port}"));
    installs_from(&root, GOOGLE, |name, body| {
        let url = format!("http://127.0.0.1:{port}/upload/storage/v1/b/modules/o?uploadType=media");
        let options = ["-H", "Content-Type: application/octet-stream"];
        eventually(|| root.upload(&format!("{url}&name={name}"), body, &options).is_some());
    });
}

#[test]
fn google_credentials_go_to_the_api_alone() {
    let (server, mut root) = scene();
    let elsewhere = Server::start();
    let archive = elsewhere.file("net.zip", zip(&[("main.tf", module("net"))]));
    server.route("/api/b/modules/o/net.zip", Reply::redirect(&archive));
    server.require("/api/", &format!("Bearer {SECRET}"));
    root.env("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE", server.url("/api/"));
    let source = format!("{GOOGLE}/net.zip");
    root.refuses(&source).says("No Google credentials");
    root.clone()
        .env("GOOGLE_APPLICATION_CREDENTIALS", "gone.json")
        .refuses(&source)
        .says("gone.json");

    root.write("token", "identity");
    let grant = json!({"access_token": SECRET, "expires_in": 3600, "token_type": "Bearer"});
    let federated = json!({
        "type": "external_account",
        "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/a/providers/b",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": server.route("/token", Reply::json(grant)),
        "credential_source": {"file": root.path("token")},
    });
    let saved = root.home().join(".config/gcloud/application_default_credentials.json");
    root.write(&saved, federated.to_string()).get().never_says(SECRET);

    root.write(&saved, "");
    root.env("GOOGLE_OAUTH_ACCESS_TOKEN", SECRET);
    root.run(&["get", "-update"]).succeeds();
    root.refuses(&format!("gcs::{}", elsewhere.url("/storage/v1/modules/net.zip")))
        .says("not an address");
    let requests = elsewhere.requests("");
    assert_eq!(
        Vec::from_iter(requests.iter().map(|it| it.headers.get("authorization"))),
        [None, None]
    );
}

#[test]
#[ignore = "needs openssl"]
fn a_google_service_account_signs_for_its_token() {
    let (server, mut root) = scene();
    server.route("/api/b/modules/o/net.zip", Reply::ok(zip(&[("main.tf", "")])));
    server.require("/api/", "Bearer granted");
    let grant = json!({"access_token": "granted", "expires_in": 3600, "token_type": "Bearer"});
    let account = json!({
        "type": "service_account",
        "client_email": "ci@example.test",
        "private_key": root.run_program("openssl", &["genpkey", "-algorithm", "RSA"]).succeeds().stdout,
        "token_uri": server.route("/token", Reply::json(grant)),
    });
    root.env("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE", server.url("/api/"));
    root.env("GOOGLE_APPLICATION_CREDENTIALS", "key.json").write("key.json", account.to_string());
    root.calls(&[
        ("a", &format!("{GOOGLE}/net.zip")),
        ("b", &format!("{GOOGLE}/net.zip?archive=zip")),
    ])
    .get();
    assert_eq!(server.requests("/token").len(), 1);
}

#[test]
fn an_object_cannot_lead_out_of_its_package() {
    let (server, root) = scene();
    let entry = "<Contents><Key>net/../../x.tf</Key><Size>0</Size><ETag>1</ETag></Contents>";
    let listing =
        format!("<ListBucketResult><IsTruncated>false</IsTruncated>{entry}</ListBucketResult>");
    let bucket = server.route("/modules", Reply::ok(listing));
    root.refuses(&format!("s3::{bucket}/net")).says("leads out of the package");
    server.route("/modules", Reply::ok("<html>Log in</html>"));
    root.refuses(&format!("s3::{bucket}/net")).says("did not list its objects");
}
