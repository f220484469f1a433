//! How each maker's client is pointed at the mock and run for one prompt.

use serde_json::json;
use std::fs;
use std::path::Path;
use std::process::Command;

pub const KEY: &str = "made-up-key";

#[derive(Clone, Copy, Debug)]
pub enum Client {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Copilot,
}

impl Client {
    pub const ALL: [Self; 5] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Copilot,
    ];

    pub fn program(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Also stands in for the user, who trusts the folder and approves what `install` names.
    pub fn configure(self, command: &mut Command, home: &Path, worktree: &Path, url: &str) {
        let write = |path: &str, text: String| {
            let path = home.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            if !path.exists() {
                fs::write(path, text).unwrap();
            }
        };
        match self {
            Self::Claude => {
                command
                    .env("ANTHROPIC_BASE_URL", url)
                    .env("ANTHROPIC_API_KEY", KEY);
                command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
                command.args(["--allowedTools", "Bash,mcp__continuity", "-p"]);
            }
            Self::Codex => {
                let settings = format!(
                    "model = 'mock-model'\nmodel_provider = 'mock'\nmodel_auto_compact_token_limit = 100000\n\
                     [model_providers.mock]\nname = 'mock'\nbase_url = '{url}/v1'\nenv_key = 'MOCK_KEY'\nwire_api = 'responses'\n\
                     [projects.'{}']\ntrust_level = 'trusted'\n",
                    worktree.display()
                );
                write(".codex/config.toml", settings);
                command
                    .env("MOCK_KEY", KEY)
                    .args(["exec", "--dangerously-bypass-hook-trust"]);
            }
            Self::Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false},
                });
                write(".gemini/settings.json", settings.to_string());
                command
                    .env("GOOGLE_GEMINI_BASE_URL", url)
                    .env("GEMINI_API_KEY", KEY);
                command.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
                command.args(["-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p"]);
            }
            Self::Opencode => {
                let provider = json!({
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": format!("{url}/v1"), "apiKey": KEY},
                    "models": {"m": {"limit": {"context": 100_000, "output": 4000}}},
                });
                write(
                    ".config/opencode/opencode.json",
                    json!({"model": "mock/m", "provider": {"mock": provider}}).to_string(),
                );
                command
                    .env("OPENCODE_DISABLE_MODELS_FETCH", "1")
                    .env("OPENCODE_DISABLE_AUTOUPDATE", "1");
                command.env("npm_config_offline", "true").arg("run");
            }
            Self::Copilot => {
                command
                    .env("COPILOT_OFFLINE", "true")
                    .env("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1"));
                command
                    .env("COPILOT_PROVIDER_API_KEY", KEY)
                    .env("COPILOT_MODEL", "mock-model");
                command
                    .env("COPILOT_ALLOW_ALL", "true")
                    .args(["--allow-all-paths", "-p"]);
            }
        }
    }
}
