//! The schemas that are part of Terraform and OpenTofu themselves.

use std::sync::{Arc, LazyLock};

use smol_str::SmolStr;
use subsoil_value::Type;

use super::{Attribute, Block, Function, ProviderSchema};
use crate::Mode;

/// `terraform.io/builtin/terraform`. Its functions are with the language's own.
pub struct Provider;

pub const PROVISIONERS: [&str; 3] = ["local-exec", "remote-exec", "file"];

/// The kinds of backend that either peer has.
pub const BACKENDS: [&str; 12] = [
    "azurerm",
    "consul",
    "cos",
    "gcs",
    "http",
    "kubernetes",
    "local",
    "oci",
    "oss",
    "pg",
    "remote",
    "s3",
];

static DATA: LazyLock<Arc<Block>> = LazyLock::new(|| {
    let given = ["input", "triggers_replace"].map(|name| Attribute::new(name, Type::Any));
    block(given.into_iter().chain([computed("output", Type::Any), computed("id", Type::String)]))
});

static REMOTE_STATE: LazyLock<Arc<Block>> = LazyLock::new(|| {
    block([
        required("backend"),
        Attribute::new("config", Type::Any),
        Attribute::new("defaults", Type::Any),
        Attribute::new("workspace", Type::String),
        computed("outputs", Type::Any),
    ])
});

impl ProviderSchema for Provider {
    fn config(&self) -> Arc<Block> {
        Arc::default()
    }

    fn resource(&self, mode: Mode, kind: &str) -> Option<Arc<Block>> {
        match (mode, kind) {
            (Mode::Managed, "terraform_data") => Some(DATA.clone()),
            (Mode::Data, "terraform_remote_state") => Some(REMOTE_STATE.clone()),
            _ => None,
        }
    }

    fn resource_kinds(&self, mode: Mode) -> Vec<SmolStr> {
        let kinds = ["terraform_data", "terraform_remote_state"].into_iter();
        kinds.filter(|kind| self.resource(mode, kind).is_some()).map(SmolStr::new_static).collect()
    }

    fn function(&self, _: &str) -> Option<Arc<Function>> {
        None
    }

    fn function_names(&self) -> Vec<SmolStr> {
        Vec::new()
    }
}

pub fn provisioner(kind: &str) -> Option<Arc<Block>> {
    let list = |name| Attribute::new(name, Type::list(Type::String));
    Some(match kind {
        "local-exec" => block([
            required("command"),
            list("interpreter"),
            string("working_dir"),
            Attribute::new("environment", Type::map(Type::String)),
            Attribute::new("quiet", Type::Bool),
        ]),
        "remote-exec" => block([list("inline"), string("script"), list("scripts")]),
        "file" => block([required("destination"), string("source"), string("content")]),
        _ => return None,
    })
}

pub fn connection() -> Arc<Block> {
    let strings = "type user password timeout script_path target_platform private_key certificate \
        host_key agent_identity proxy_scheme proxy_host proxy_user_name proxy_user_password \
        bastion_host bastion_host_key bastion_user bastion_password bastion_private_key \
        bastion_certificate cacert";
    let numbers =
        ["port", "proxy_port", "bastion_port"].map(|name| Attribute::new(name, Type::Number));
    let flags =
        ["agent", "https", "insecure", "use_ntlm"].map(|name| Attribute::new(name, Type::Bool));
    block(strings.split(' ').map(string).chain(numbers).chain(flags).chain([required("host")]))
}

fn block(attributes: impl IntoIterator<Item = Attribute>) -> Arc<Block> {
    Arc::new(Block::new(attributes.into_iter().collect(), Vec::new(), None))
}

fn string(name: &str) -> Attribute {
    Attribute::new(name, Type::String)
}

fn required(name: &str) -> Attribute {
    Attribute { required: true, optional: false, ..string(name) }
}

fn computed(name: &str, ty: Type) -> Attribute {
    Attribute { computed: true, optional: false, ..Attribute::new(name, ty) }
}
