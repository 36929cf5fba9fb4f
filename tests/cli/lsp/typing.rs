//! Types and deletes at random, and ends where a fresh `check` does.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::editor::{Editor, list};
use super::{NETWORK, project};

const SECTION: &str = r#"
variable "site_N" {
  description = "Les réglages du site N 😀"
  type        = map(object({ cores = optional(number, 2), disks = list(number) }))
  default     = { main = { disks = [10, 20] } }
}

locals {
  names_N = { for key, site in var.site_N : key => "${key}-N" if site.cores > 1 }
  notes_N = <<-EOT
    %{for name in values(local.names_N)}${upper(name)}%{endfor}
  EOT
}

module "net_N" {
  source  = "./network"
  cidr    = cidrsubnet("10.0.0.0/8", 8, N)
  subnets = [{ zone = "a", dns = { ttl = 60 } }]
}

resource "acme_server" "web_N" {
  for_each = var.site_N

  name  = try(local.names_N[each.key], module.net_N.id)
  cores = each.value.cores > 4 ? 4 : each.value.cores
  tags  = merge({ notes = local.notes_N }, local.names_N)

  dynamic "disk" {
    for_each = each.value.disks
    content {
      size = disk.value
    }
  }
}

output "ids_N" {
  value = [for server in acme_server.web_N : server.id]
}
"#;

const PHRASES: [&str; 12] = [
    "var.site_1[\"a\"].",
    "\n  name = \"${local.",
    "\nresource \"acme_",
    "[for k, v in ",
    " ? each.value.",
    "<<EOT\n",
    "/* é😀",
    "})]",
    "\r\n  dynamic \"disk\" {",
    "provider::acme::zone_of(",
    "%{ if ",
    "x",
];

const QUESTIONS: [&str; 5] =
    ["hover", "completion", "signatureHelp", "definition", "documentHighlight"];

#[test]
fn typing_and_deleting_ends_with_the_findings_of_a_fresh_check() {
    // 45 KB, as the main file of a large public module is.
    let main = String::from_iter(
        (0..50).map(|n| SECTION.replace("_N", &format!("_{n}")).replace(", N", ", 1")),
    );
    let files = [("main.tf", &*main), ("network/main.tf", NETWORK)];
    let (sandbox, flag) = project(&files);
    let mut editor = Editor::start(sandbox, &[&flag], json!({}));
    files.iter().for_each(|(path, _)| _ = editor.open(path));
    let mut random = StdRng::seed_from_u64(7);

    for (round, phrase) in PHRASES.into_iter().enumerate() {
        let path = files[usize::from(round % 4 == 3)].0;
        let before = editor.text(path);
        let start = before.floor_char_boundary(random.random_range(0..before.len()));
        let end = before.floor_char_boundary(start + random.random_range(0..12));
        // An editor puts no cursor within a line ending.
        if before[..start].ends_with('\r') || before[..end].ends_with('\r') {
            continue;
        }
        editor.replace(path, start..end, "");
        let mut cursor = start;

        for key in phrase.split_inclusive(|key| key != '\r') {
            editor.replace(path, cursor..cursor, key);
            cursor += key.len();
            for question in ["completion", QUESTIONS[random.random_range(0..QUESTIONS.len())]] {
                editor.ask(&format!("textDocument/{question}"), editor.at(path, cursor));
            }
        }
        editor.ask("textDocument/hover", editor.at(path, start));
        editor.ask("textDocument/semanticTokens/full", editor.document(path));
        if round % 6 == 0 {
            assert_same_as_check(&mut editor, &flag);
        }
        // Broken syntax hides other findings, so it is mended. A stray letter stays.
        if phrase != "x" {
            editor.replace(path, start..cursor, &before[start..end]);
        }
    }
    assert_same_as_check(&mut editor, &flag);

    // These change nothing but meanings.
    editor.write("main.tf", &main.replace("each.value.disks", "each.value.disk"));
    editor.write("network/main.tf", &NETWORK.replace("zone = string", "zone = number"));
    assert!(assert_same_as_check(&mut editor, &flag) >= 50);
}

/// Compares the pushed diagnostics with those for a saved copy, and says how many there are.
#[track_caller]
fn assert_same_as_check(editor: &mut Editor, flag: &str) -> usize {
    let copy = editor.sandbox.sibling("copy");
    let mut shown = Vec::new();
    for path in ["main.tf", "network/main.tf", "versions.tf"] {
        copy.write(path, editor.text(path));
        let pulled = editor.diagnostics(path);
        let pushed = editor.published.get(&editor.uri(path));
        assert_eq!(pushed.map_or(&json!([]), |pushed| &pushed["diagnostics"]), &pulled);
        shown.extend(list(&pulled).map(|each| {
            let line = each["range"]["start"]["line"].as_u64().unwrap() + 1;
            let summary = each["message"].as_str().unwrap().lines().next().unwrap();
            format!("{path}:{line} {} {summary}", each["code"])
        }));
    }
    let report = copy.run(&["check", "-offline", "-json", flag]).json();
    let describe = |each: &Value| {
        let (range, summary) = (&each["range"], each["summary"].as_str().unwrap());
        format!(
            "{}:{} {} {summary}",
            range["filename"].as_str().unwrap(),
            range["start"]["line"],
            each["code"]
        )
    };
    let mut found = Vec::from_iter(list(&report["diagnostics"]).map(describe));
    shown.sort();
    found.sort();
    assert_eq!(shown, found);
    found.len()
}
