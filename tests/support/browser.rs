use super::{Project, Run, tool};

impl Project {
    /// Runs a script of `tests/browser/`, which must get to its end.
    pub(crate) fn in_a_browser(&self, script: &str, arguments: &[&str]) {
        let mut node = self.command("node");
        node.env("NODE_PATH", tool("node/node_modules"))
            .env("CHROMIUM", self.sh("command -v chromium"));
        node.arg(format!("{}/../tests/browser/{script}", env!("CARGO_MANIFEST_DIR")));
        node.args(arguments).run().exits(0).says("every step held");
    }
}
