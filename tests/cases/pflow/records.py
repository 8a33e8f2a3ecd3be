"""Prints a listing: records.py RECORDS TAKE. A record is about 500 bytes; `todo` has TAKE indexes."""

import json
import sys

count, take = map(int, sys.argv[1:])
records = [
    {
        "id": n,
        "name": f"user-{n}",
        "email": f"user{n}@example.test",
        "score": n * 1.25,
        "active": n % 3 > 0,
        "tags": ["a", "b", f"t{n % 7}"],
        "addr": {"city": f"City {n % 50}", "zip": f"{n:05d}"},
        "bio": "lorem ipsum dolor sit amet " * 12,
    }
    for n in range(count)
]
print(
    json.dumps(
        {"meta": {"region": "eu-north-1", "labels": ["base"]}, "todo": list(range(take)), "items": records}
    )
)
