//! A line of a provider's batch files: a response or an error, beside an id. A request that it echoes is never read.

use super::parts::Response;
use super::shapes::is_gemini;
use super::source::Source;
use crate::json::FailureKind;

/// The id that the caller gave to a request, from that request's line or from its result's.
pub fn id_of<S: Source>(line: &S) -> Option<S> {
    ["custom_id", "key", "recordId"].iter().find_map(|key| line.get(key))
}

/// Whether `line` is one of a batch's requests.
pub fn is_request(line: &impl Source) -> bool {
    let has_any = |paths: &[&str]| paths.iter().any(|path| line.has(path));
    let has_request = has_any(&["request.contents", "request.messages", "modelInput"])
        || line.has("custom_id")
            && has_any(&["body.model", "body.messages", "body.input", "url", "params.messages"]);
    has_request && !has_any(&["response", "result", "error", "modelOutput", "processed_time"])
}

/// The tokens that went into a response, and that came out.
pub fn tokens_used(response: &impl Source) -> [u64; 2] {
    /// For each way of counting, the parts of the input and of the output.
    const COUNTS: [[&[&str]; 2]; 6] = [
        [&["prompt_tokens"], &["completion_tokens"]],
        [&["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"], &["output_tokens"]],
        [&["promptTokenCount"], &["candidatesTokenCount", "thoughtsTokenCount"]],
        [&["inputTokens"], &["outputTokens"]],
        [&["tokens.input_tokens"], &["tokens.output_tokens"]],
        [&["prompt_eval_count"], &["eval_count"]],
    ];
    let usage = response.get("usage").or_else(|| response.at("usageMetadata"));
    let usage = usage.as_ref().unwrap_or(response);
    let sum = |paths: &[&str]| {
        paths.iter().filter_map(|path| u64::try_from(usage.integer(path)?).ok()).fold(0, u64::saturating_add)
    };
    COUNTS.iter().map(|parts| parts.map(sum)).find(|&counts| counts != [0, 0]).unwrap_or_default()
}

/// Whether `source` is a response of a known shape, and no mere error, which any HTTP server might send.
fn is_response(source: &impl Source) -> bool {
    is_gemini(source) || !source.has("error") && Response::default().read_body(source)
}

/// Google leaves out a message that is empty.
fn has_rpc_error(line: &impl Source) -> bool {
    line.integer("error.code").is_some() || line.has("error.code") && line.has("error.message")
}

impl Response {
    /// Reads `line`. If it is a line of results, this gives its response, or the line itself if it has none.
    pub(super) fn read_batch_line<S: Source>(&mut self, line: &S) -> Option<S> {
        let response = line.get("response");
        let of_response = |key| response.as_ref()?.get(key);
        let (status, body) = (of_response("status_code"), of_response("body"));
        // Mistral's and Gemini's requests need no id. Its key is then null, or the response itself is the mark.
        let has_custom_id = line.has_key("custom_id");
        let is_openai = if has_custom_id {
            let has_no_response = response.is_none() && line.has_key("response") && line.has_key("error");
            status.is_some() || body.is_some() || has_no_response || line.has("error") && line.has("id")
        } else {
            status.is_some() && body.as_ref().is_some_and(is_response)
        };
        let body = if is_openai {
            let status = status.and_then(|status| status.as_integer()).filter(|&status| status != 200);
            let error = line
                .get("error")
                .or_else(|| status.and_then(|_| line.at("response.body.error").or(response)));
            error.inspect(|error| self.fail(error, status));
            body
        } else if has_custom_id
            && matches!(&*line.str("result.type"), "succeeded" | "errored" | "canceled" | "expired")
        {
            let result = line.str("result.type");
            match line.at("result.error.error").or_else(|| line.at("result.error")) {
                Some(error) => self.fail(&error, None),
                None if result != "succeeded" => self.refuse(FailureKind::ProviderError, &result, ""),
                None => {}
            }
            line.at("result.message")
        } else if line.has("processed_time") && line.has("request") {
            // Vertex, whose error is its `status`.
            line.get("status")
                .filter(|_| !line.string("status").is_empty() || line.has("status.message"))
                .inspect(|error| self.fail(error, None));
            response
        } else if line.has("recordId")
            && (line.has("modelOutput") || line.has("modelInput") || line.has("error.errorCode"))
        {
            self.note_error(line);
            line.get("modelOutput")
        } else if response.as_ref().is_some_and(is_response)
            || (has_custom_id || line.has_key("key"))
                && (has_rpc_error(line) || line.has("response.usageMetadata"))
        {
            self.note_error(line);
            response
        } else {
            return None;
        };
        if self.objection.is_none() && !body.as_ref().is_some_and(|body| self.read_body(body)) {
            self.refuse(FailureKind::ProviderError, "", "the line holds no response of a known shape");
        }
        body.or_else(|| Some(line.clone()))
    }
}
