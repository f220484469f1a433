//! `export` and `import`.

use crate::support::World;
use crate::support::transcript::Transcript;
use crate::{desktop, laptop_with_task};

#[test]
fn a_package() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let mut story = Transcript::default();
    story.sh(&laptop, "echo work >new.txt");
    story.run(&laptop, "handoff --package --reason 'to the cloud'");
    story.run(&laptop, "export");
    let desktop = desktop(&world);
    story.run(&desktop, "import ../laptop");
    story.run(&desktop, "import ../laptop");
    story.run(&desktop, "pickup");
    story.snapshot("a_package");
}

#[test]
fn bundles_and_documents() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let desktop = desktop(&world);
    let mut story = Transcript::default();
    story.sh(&laptop, "echo work >new.txt");
    story.run(&laptop, "export --bundle README.md");
    story.run(&laptop, "export --bundle ../tides.bundle");
    story.run(&laptop, "export --markdown HANDOFF.md");
    story.run(&laptop, "export --markdown HANDOFF.md");
    story.run(&laptop, "export --markdown README.md");
    story.run(&desktop, "import");
    story.run(&desktop, "import missing.json");
    story.run(&desktop, "import ../tides.bundle");
    story.sh(
        &desktop,
        r"printf '# Log buoy drift\n## Next\nRead fixes\n' >CONTEXT.md",
    );
    story.run(&desktop, "import");
    story.snapshot("bundles_and_documents");
}
