//! Whether a module could write outside its own directory when it is planned or applied.

use subsoil_config::module::Module;
use subsoil_syntax::ast::{Block, Expr, ExprKind, TemplatePart};

/// True unless the module provably stays in its directory: it runs no program, and uses
/// `path.module` only to name something beneath itself.
pub(crate) fn may_leave_its_directory(module: &Module) -> bool {
    let mut uses = Uses::default();
    for file in &module.files {
        if file.body.blocks.iter().any(|block| runs_program(block)) {
            return true;
        }
        file.body.walk(&mut |attribute| {
            // A call's `../` is no path that anything is written to.
            if &*attribute.name != "source" || attribute.value.as_str().is_none() {
                uses.visit(&attribute.value);
            }
        });
    }
    // A path beneath the module can be made to climb out later, in another expression.
    uses.unbounded || uses.beneath && uses.climbs
}

fn runs_program(block: &Block) -> bool {
    let external =
        &*block.kind == "data" && block.labels.first().is_some_and(|kind| &**kind == "external");
    external
        || &*block.kind == "provisioner"
        || block.body.attribute("provisioner").is_some_and(|_| block.body.json)
        || block.body.blocks.iter().any(|block| runs_program(block))
}

#[derive(Default)]
struct Uses {
    /// `path.module` is passed on whole, or followed by something that is computed.
    unbounded: bool,
    /// `path.module` is followed by a literal path.
    beneath: bool,
    /// Something names a parent directory.
    climbs: bool,
}

impl Uses {
    fn visit(&mut self, expr: &Expr) {
        self.climbs |= climbs(expr);
        match &expr.kind {
            ExprKind::Template(parts) => {
                if let [TemplatePart::Interpolation(start), TemplatePart::Text(rest)] = &parts[..]
                    && is_module_path(start)
                    && rest.starts_with('/')
                    && !rest.trim_matches(['/', '.']).is_empty()
                {
                    self.beneath = true;
                    return;
                }
            }
            _ if is_module_path(expr) => self.unbounded = true,
            _ => {}
        }
        expr.children(&mut |child, _| self.visit(child));
    }
}

/// Whether `expr` itself names a parent directory.
fn climbs(expr: &Expr) -> bool {
    let upward = |text: &str| text.split(['/', '\\']).any(|part| part == "..");
    match &expr.kind {
        ExprKind::String(text) => upward(text),
        ExprKind::Template(parts) => {
            parts.iter().any(|part| matches!(part, TemplatePart::Text(text) if upward(text)))
        }
        ExprKind::Call(call) => &*call.name == "dirname",
        _ => false,
    }
}

fn is_module_path(expr: &Expr) -> bool {
    let Some(("path", steps)) = expr.as_traversal() else { return false };
    !steps
        .first()
        .and_then(|step| step.name())
        .is_some_and(|name| matches!(&**name, "root" | "cwd"))
}
