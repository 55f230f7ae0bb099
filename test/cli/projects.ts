// The least that a project of each package manager has.
const manifest = (more: object = {}) => JSON.stringify({ scripts: { test: "node --test" }, ...more });

export const PROJECTS = {
  npm: { "package.json": manifest(), "package-lock.json": "{}", ".nvmrc": "22\n" },
  pnpm: { "package.json": manifest({ packageManager: "pnpm@10.2.0+sha512.ab" }), "pnpm-lock.yaml": "" },
  yarn: { "package.json": manifest({ engines: { node: ">=20 <25" } }), "yarn.lock": "__metadata:\n  version: 8\n" },
  uv: { "pyproject.toml": '[project]\nname = "a"\n[dependency-groups]\ntest = ["pytest"]\n', "uv.lock": "" },
  pip: { "requirements.txt": "flask\n", "tests/test_a.py": "", ".python-version": "3.10\n" },
  Go: { "go.mod": "module a\n\ngo 1.25.0\n" },
  Cargo: { "Cargo.toml": "", "Cargo.lock": "", "rust-toolchain.toml": '[toolchain]\nchannel = "1.90"\n' },
  Maven: { "pom.xml": "<properties><maven.compiler.release>17</maven.compiler.release></properties>" },
  Gradle: { "build.gradle.kts": "kotlin { jvmToolchain(25) }", gradlew: "" },
} satisfies Record<string, Record<string, string>>;
