"""Reads an invoice from a text, and asks once more if the reply does not fit.

Usage: python extract_invoice.py "Invoice 0042 of 3 March 2026, for 19.90 euros". It needs `openai`,
`pydantic` and an OPENAI_API_KEY.
"""

import datetime
import json
import sys
from decimal import Decimal

from openai import OpenAI
from pydantic import BaseModel, Field

from fastcoerce import CoercionError, Parser


class Invoice(BaseModel):
    number: str
    issued: datetime.date
    total: Decimal = Field(gt=0)


parser = Parser(Invoice)


def extract(client: OpenAI, text: str) -> Invoice:
    prompt = f"Give the invoice as JSON that fits {json.dumps(parser.schema)}\n\n{text}"
    response = client.responses.create(model="gpt-5-mini", input=prompt)
    try:
        return parser.parse(response)
    except CoercionError as error:
        if not error.retryable:
            raise
        again = client.responses.create(
            model="gpt-5-mini", previous_response_id=response.id, input=error.retry_messages()
        )
        return parser.parse(again)


if __name__ == "__main__":
    print(repr(extract(OpenAI(), sys.argv[1])))
