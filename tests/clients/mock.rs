//! A scripted model on loopback that speaks the four protocols of the five clients.

use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use tiny_http::{Header, Response, Server};

/// What the model does on one request. After the script's end it says "done".
#[derive(Clone, Debug)]
pub enum Step {
    Say(String),
    Shell(String),
    /// Calls a tool of the `continuity` MCP server.
    Tool(&'static str, Value),
    /// Answers 429, now and to every retry.
    RateLimit,
}

pub fn shell(command: &str) -> Step {
    Step::Shell(command.to_owned())
}

#[derive(Default)]
struct Exchange {
    script: VecDeque<Step>,
    requests: Vec<Value>,
    quota_used: u32,
    tokens: u32,
}

pub struct Model {
    pub url: String,
    exchange: Arc<Mutex<Exchange>>,
}

impl Model {
    pub fn start() -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let model = Self {
            url: format!("http://{}", server.server_addr()),
            exchange: Arc::default(),
        };
        let exchange = Arc::clone(&model.exchange);
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let response = exchange.lock().unwrap().answer(request.url(), body);
                let _ = request.respond(response);
            }
        });
        model
    }

    pub fn will(&self, script: &[Step]) {
        self.exchange.lock().unwrap().script = script.iter().cloned().collect();
    }

    /// The share of Codex's five-hour limit that answers report as used.
    pub fn reports_quota(&self, percent: u32) {
        self.exchange.lock().unwrap().quota_used = percent;
    }

    pub fn reports_tokens(&self, tokens: u32) {
        self.exchange.lock().unwrap().tokens = tokens;
    }

    /// The agent's requests since the last call, without side requests such as those for a title.
    pub fn take_requests(&self) -> Vec<String> {
        self.exchange
            .lock()
            .unwrap()
            .requests
            .drain(..)
            .map(|request| request.to_string())
            .collect()
    }
}

impl Exchange {
    fn answer(&mut self, url: &str, request: Value) -> Response<std::io::Cursor<Vec<u8>>> {
        let path = url.split('?').next().unwrap_or_default();
        let protocols: [(&str, Protocol); 4] = [
            ("/messages", messages),
            ("/responses", responses),
            (":streamGenerateContent", gemini),
            ("/chat/completions", chat),
        ];
        let Some((_, protocol)) = protocols.into_iter().find(|(end, _)| path.ends_with(end)) else {
            return Response::from_string("{}").with_status_code(404);
        };

        let tools = request["tools"].to_string();
        let mut step = Step::Say("done".into());
        if request["tools"]
            .as_array()
            .is_some_and(|tools| !tools.is_empty())
        {
            self.requests.push(request);
            step = self.script.pop_front().unwrap_or(step);
        }
        let header = |name: &str, value: &str| Header::from_bytes(name, value).unwrap();
        if let Step::RateLimit = step {
            self.script.push_front(step);
            let kind = if path.ends_with("/responses") {
                "usage_limit_reached"
            } else {
                "rate_limit_error"
            };
            return Response::from_string(
                json!({"type": "error", "error": {"type": kind, "message": "limit"}}).to_string(),
            )
            .with_status_code(429)
            .with_header(header("content-type", "application/json"))
            .with_header(header("x-should-retry", "false"))
            .with_header(header("retry-after-ms", "50"));
        }
        let turn = Turn {
            step,
            id: format!("id{}", fastrand::u32(..)),
            tokens: self.tokens.max(9),
            tools,
        };
        Response::from_string(protocol(turn))
            .with_header(header("content-type", "text/event-stream"))
            .with_header(header(
                "x-codex-primary-used-percent",
                &self.quota_used.to_string(),
            ))
            .with_header(header("x-codex-primary-window-minutes", "300"))
            .with_header(header("x-codex-primary-reset-at", "4000000000"))
    }
}

/// Turns a step into the body of an event stream.
type Protocol = fn(Turn) -> String;

struct Turn {
    step: Step,
    id: String,
    tokens: u32,
    /// The request's list of tools, as JSON.
    tools: String,
}

fn typed_events<const N: usize>(events: [(&str, Value); N]) -> String {
    let event = |(kind, mut data): (&str, Value)| {
        data["type"] = kind.into();
        format!("event: {kind}\ndata: {data}\n\n")
    };
    events.map(event).concat()
}

fn messages(
    Turn {
        step, id, tokens, ..
    }: Turn,
) -> String {
    let call = |name: String, input: Value| {
        let delta = json!({"type": "input_json_delta", "partial_json": input.to_string()});
        (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            delta,
            "tool_use",
        )
    };
    let (block, delta, stop_reason) = match step {
        Step::Shell(command) => call("Bash".into(), json!({"command": command})),
        Step::Tool(name, input) => call(format!("mcp__continuity__{name}"), input),
        Step::Say(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Step::RateLimit => unreachable!(),
    };
    let usage = json!({"input_tokens": tokens, "output_tokens": 1});
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage});
    typed_events([
        ("message_start", json!({"message": message})),
        (
            "content_block_start",
            json!({"index": 0, "content_block": block}),
        ),
        ("content_block_delta", json!({"index": 0, "delta": delta})),
        ("content_block_stop", json!({"index": 0})),
        (
            "message_delta",
            json!({"delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 1}}),
        ),
        ("message_stop", json!({})),
    ])
}

fn responses(
    Turn {
        step, id, tokens, ..
    }: Turn,
) -> String {
    let item = match step {
        Step::Shell(command) => {
            let arguments = json!({"cmd": command, "login": false}).to_string();
            json!({"type": "function_call", "call_id": id, "name": "exec_command", "arguments": arguments})
        }
        Step::Tool(name, input) => json!({
            "type": "function_call", "call_id": id, "namespace": "mcp__continuity", "name": name,
            "arguments": input.to_string(),
        }),
        Step::Say(text) => {
            json!({"type": "message", "role": "assistant", "id": id, "content": [{"type": "output_text", "text": text}]})
        }
        Step::RateLimit => unreachable!(),
    };
    let usage = json!({"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1});
    typed_events([
        ("response.created", json!({"response": {"id": id}})),
        ("response.output_item.done", json!({"item": item})),
        (
            "response.completed",
            json!({"response": {"id": id, "usage": usage}}),
        ),
    ])
}

fn gemini(Turn { step, tokens, .. }: Turn) -> String {
    let part = match step {
        Step::Shell(command) => {
            json!({"functionCall": {"name": "run_shell_command", "args": {"command": command}}})
        }
        Step::Tool(name, input) => {
            json!({"functionCall": {"name": format!("mcp_continuity_{name}"), "args": input}})
        }
        Step::Say(text) => json!({"text": text}),
        Step::RateLimit => unreachable!(),
    };
    let chunk = json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": tokens, "candidatesTokenCount": 1, "totalTokenCount": tokens + 1},
    });
    format!("data: {chunk}\n\n")
}

fn chat(
    Turn {
        step,
        id,
        tokens,
        tools,
    }: Turn,
) -> String {
    // OpenCode and Copilot join the server's name and the tool's differently.
    let offered = |name| {
        if tools.contains("continuity_") {
            format!("continuity_{name}")
        } else {
            format!("continuity-{name}")
        }
    };
    let call = |name: &str, input: Value| {
        let function = json!({"name": name, "arguments": input.to_string()});
        let call = json!({"index": 0, "id": id, "type": "function", "function": function});
        (
            json!({"role": "assistant", "tool_calls": [call]}),
            "tool_calls",
        )
    };
    let (delta, finish_reason) = match step {
        Step::Shell(command) => call("bash", json!({"command": command, "description": "step"})),
        Step::Tool(name, input) => call(&offered(name), input),
        Step::Say(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Step::RateLimit => unreachable!(),
    };
    let usage =
        json!({"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1});
    let chunk = |choice: Value, usage: Value| json!({"id": id, "model": "mock", "created": 1, "object": "chat.completion.chunk", "choices": [choice], "usage": usage});
    let first = chunk(json!({"index": 0, "delta": delta}), Value::Null);
    let last = chunk(
        json!({"index": 0, "delta": {}, "finish_reason": finish_reason}),
        usage,
    );
    format!("data: {first}\n\ndata: {last}\n\ndata: [DONE]\n\n")
}
