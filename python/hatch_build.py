"""Compiles the Go library into a wheel, and puts its source into a source distribution."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "./python/libvgauss"
LIBRARY = "libvgauss.so"
KINDS = ["GoFiles", "CgoFiles", "SFiles", "EmbedFiles", "IgnoredGoFiles", "IgnoredOtherFiles"]
FILES = "".join("{{range ." + kind + "}}{{$.Dir}}/{{.}}\n{{end}}" for kind in KINDS)
SOURCES = "{{if and .Module .Module.Main}}" + FILES + "{{end}}"


class GoHook(BuildHookInterface):
    def initialize(self, version, build_data):
        root = Path(self.root)
        self.module = root / "go" if (root / "go").is_dir() else root.parent
        self.folder = tempfile.mkdtemp()
        if self.target_name == "sdist":
            build_data["force_include"].update({str(p): f"go/{p.relative_to(self.module)}" for p in self.sources()})
            return
        library = Path(self.folder, LIBRARY)
        self.go("build", "-buildmode=c-shared", "-trimpath", "-ldflags=-s -w", "-o", str(library), PACKAGE)
        if version == "editable":
            shutil.move(library, root / "src" / "vgauss" / LIBRARY)
        else:
            build_data["force_include"][str(library)] = f"vgauss/{LIBRARY}"
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")

    def finalize(self, version, build_data, artifact_path):
        shutil.rmtree(self.folder)

    def sources(self):
        """The files of this module's packages that the library imports, for every platform."""
        listing = self.go("list", "-deps", "-f", SOURCES, PACKAGE)
        files = [Path(line) for line in listing.splitlines() if line and not line.endswith("_test.go")]
        return [*files, self.module / "go.mod", self.module / "go.sum"]

    def go(self, *arguments):
        environment = {**os.environ, "CGO_ENABLED": "1"}
        return subprocess.check_output(["go", *arguments], cwd=self.module, env=environment, text=True)
