"""Reads an order's total in cents. Run it to try a sample of each version."""

import json
from decimal import Decimal


def cents(text):
    order = json.loads(text)
    return int(Decimal(order["total"]) * 100) if order.get("version") == 2 else order["total"]


if __name__ == "__main__":
    for sample in ('{"total": 1250}', '{"version": 2, "total": "12.50"}'):
        print(sample, "->", cents(sample))
