"""`Coercer` with the recommended options, and `Parser`, against pydantic and jsonschema-rs on classes.py."""

import json

import jsonschema_rs
import pydantic

import classes
import fastcoerce
import ticket_job
from contender import Contender
from fastcoerce._core import is_wholly_quick
from results import OURS
from support.corpora import tool_schemas
from tables import table


def coercer(schema):
    return fastcoerce.Coercer(schema, lenient=fastcoerce.RECOMMENDED)


def against_pydantic(name, arguments):
    model = classes.CASES[name].model
    adapter = pydantic.TypeAdapter(model)
    # The validator's own methods, without the Python around them.
    validator = adapter.validator
    validate = validator.validate_json if isinstance(arguments, str) else validator.validate_python
    return {
        OURS: Contender(coercer(model).coerce, lambda: arguments),
        "pydantic": Contender(validate, lambda: arguments, lambda it: it.model_dump(mode="json")),
    }


def class_text(name):
    return against_pydantic(name, classes.as_text(classes.sample(name)))


def class_dict(name):
    return against_pydantic(name, classes.sample(name))


def class_stringified(name):
    return against_pydantic(name, classes.as_text(classes.with_numbers_as_text(classes.sample(name))))


def class_refusal(name):
    def refusing(contender):
        def message(text):
            try:
                contender.call(text)
            except ValueError as error:
                return str(error)

        return Contender(message, contender.argument, lambda message: message is not None)

    value = classes.sample(name)
    classes.CASES[name].spoil(value)
    return {who: refusing(it) for who, it in against_pydantic(name, json.dumps(value)).items()}


def class_first_call(name):
    """jsonschema-rs converts nothing, so it gets the value that needs no conversion."""
    schema, value = classes.CASES[name].model.model_json_schema(), classes.sample(name)
    sent = classes.with_numbers_as_text(value)

    def new():
        return classes.unseen_schema(schema)

    return {
        OURS: Contender(lambda schema: coercer(schema).coerce(sent), new, lambda result: result == value),
        "jsonschema-rs": Contender(lambda schema: jsonschema_rs.validator_for(schema).is_valid(value), new),
    }


def class_parser(name):
    return against_instances(classes.CASES[name].model, name)


def against_instances(model, name):
    text = classes.as_text(classes.sample(name))
    calls = {OURS: fastcoerce.Parser(model).parse, "pydantic": model.model_validate_json}
    return {who: Contender(call, lambda: text, model.model_dump) for who, call in calls.items()}


def ticket(_):
    texts = [json.dumps(value) for _, _, value in ticket_job.tickets(200)]
    calls = {
        OURS: fastcoerce.Parser(ticket_job.Ticket).parse,
        "pydantic": ticket_job.Ticket.model_validate_json,
    }

    def equal_to_pydantics(tickets):
        """Not the same text: of `601.0` pydantic makes `Decimal("601")`, and we keep the digits."""
        return tickets == list(map(calls["pydantic"], texts))

    return {
        who: Contender(lambda texts, call=call: list(map(call, texts)), lambda: texts, equal_to_pydantics)
        for who, call in calls.items()
    }


def class_parser_with_validator(name):
    validator = pydantic.model_validator(mode="after")(lambda self: self)
    model = pydantic.create_model(
        name, __base__=classes.CASES[name].model, __validators__={"check": validator}
    )
    return against_instances(model, name)


def class_parser_by_schema(name):
    model, text = classes.CASES[name].model, classes.as_text(classes.sample(name))
    return {
        OURS: Contender(fastcoerce.Parser(model.model_json_schema()).parse, lambda: text),
        "pydantic": Contender(model.model_validate_json, lambda: text, lambda it: it.model_dump(mode="json")),
    }


KINDS = (
    class_text,
    class_dict,
    class_stringified,
    class_refusal,
    class_first_call,
    class_parser,
    class_parser_with_validator,
    class_parser_by_schema,
)


def print_quick_share():
    schemas = tool_schemas()
    quick = sum(is_wholly_quick(coercer(schema)) for schema in schemas)
    table(
        ["Schemas of real tools", "Wholly on the quick walk"],
        [[str(len(schemas)), str(quick)]] if schemas else [],
    )
