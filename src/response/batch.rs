//! A line of a provider's batch results: a response or an error, beside an id. A request that it echoes is never read.

use super::parts::Response;
use super::shapes::is_gemini;
use super::source::Source;
use crate::json::FailureKind;

impl Response {
    /// Reads `line`, and says whether it is such a line.
    pub(super) fn read_batch_line(&mut self, line: &impl Source) -> bool {
        let result = line.word("result.type");
        let body = if line.has("processed_time") && line.has("request") {
            // Vertex, whose error is its `status`.
            line.get("status")
                .filter(|_| !line.word("status").is_empty())
                .inspect(|error| self.fail(error, None));
            line.get("response")
        } else if line.has("custom_id")
            && matches!(&*result, "succeeded" | "errored" | "canceled" | "expired")
        {
            match line.at("result.error.error").or_else(|| line.at("result.error")) {
                Some(error) => self.fail(&error, None),
                None if result != "succeeded" => self.refuse(FailureKind::ProviderError, &result, ""),
                None => {}
            }
            line.at("result.message")
        } else if line.has("custom_id")
            && (line.has("response.status_code")
                || line.has("response.body")
                || line.has("error") && line.has("id"))
        {
            let status = line.integer("response.status_code").filter(|&status| status != 200);
            let error = line
                .get("error")
                .or_else(|| status.and(line.at("response.body.error").or_else(|| line.get("response"))));
            error.inspect(|error| self.fail(error, status));
            line.at("response.body")
        } else if line.has("recordId")
            && (line.has("modelOutput") || line.has("modelInput") || line.has("error.errorCode"))
        {
            self.note_error(line);
            line.get("modelOutput")
        } else if (line.has("key") || line.has("custom_id"))
            && line.has("error.code")
            && line.has("error.message")
            || line.has("key")
                && line.get("response").is_some_and(|body| is_gemini(&body) || body.has("usageMetadata"))
        {
            self.note_error(line);
            line.get("response")
        } else {
            return false;
        };
        if self.objection.is_none() && !body.is_some_and(|body| self.read_body(&body)) {
            self.refuse(FailureKind::ProviderError, "", "the line holds no response of a known shape");
        }
        true
    }
}
