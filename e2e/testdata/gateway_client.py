"""Holds a conversation through the gateway with an official client.

Usage: gateway_client.py BASE_URL KEY chat|responses|messages whole|stream PROMPT...

Prints a JSON line for each answer: its text, its calls, and every byte that the
client was given. Each call is answered, as an agent would, until there is none.
"""

import json
import sys

base, key, api, mode, *prompts = sys.argv[1:]
stream = mode == "stream"
SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
NAMES = ["get_order", "wipe_ledger"]
history = []


def chat():
    tools = [{"type": "function", "function": {"name": n, "parameters": SCHEMA}} for n in NAMES]
    ask = dict(model="m", messages=history, tools=tools)
    if stream:
        with client.chat.completions.stream(**ask) as events:
            seen = [str(e) for e in events]
            answer = events.get_final_completion()
    else:
        seen, answer = [], client.chat.completions.create(**ask)
    message = answer.choices[0].message
    history.append(message.model_dump(exclude_none=True))
    calls = message.tool_calls or []
    history.extend({"role": "tool", "tool_call_id": c.id, "content": "shipped"} for c in calls)
    return message.content or "", [(c.function.name, json.loads(c.function.arguments)) for c in calls], [seen, answer]


def responses():
    tools = [{"type": "function", "name": n, "parameters": SCHEMA} for n in NAMES]
    ask = dict(model="m", input=history, tools=tools)
    if stream:
        with client.responses.stream(**ask) as events:
            seen = [str(e) for e in events]
            answer = events.get_final_response()
    else:
        seen, answer = [], client.responses.create(**ask)
    history.extend(item.model_dump(exclude_none=True) for item in answer.output)
    calls = [item for item in answer.output if item.type == "function_call"]
    history.extend({"type": "function_call_output", "call_id": c.call_id, "output": "shipped"} for c in calls)
    return answer.output_text, [(c.name, json.loads(c.arguments)) for c in calls], [seen, answer]


def messages():
    ask = dict(model="m", max_tokens=100, messages=history, tools=[{"name": n, "input_schema": SCHEMA} for n in NAMES])
    if stream:
        with client.messages.stream(**ask) as events:
            seen = [str(e) for e in events]
            answer = events.get_final_message()
    else:
        seen, answer = [], client.messages.create(**ask)
    history.append({"role": "assistant", "content": [b.model_dump(exclude_none=True) for b in answer.content]})
    calls = [b for b in answer.content if b.type == "tool_use"]
    if calls:
        history.append({"role": "user", "content": [{"type": "tool_result", "tool_use_id": c.id, "content": "shipped"} for c in calls]})
    return "".join(b.text for b in answer.content if b.type == "text"), [(c.name, c.input) for c in calls], [seen, answer]


if api == "messages":
    import anthropic as sdk

    client = sdk.Anthropic(base_url=base, api_key=key, max_retries=0)
else:
    import openai as sdk

    client = sdk.OpenAI(base_url=base + "/v1", api_key=key, max_retries=0)

for prompt in prompts:
    history.append({"role": "user", "content": prompt})
    calls = True
    while calls:
        try:
            text, calls, seen = globals()[api]()
        except sdk.APIError as error:
            text, calls, seen = "APIError", [], error
        print(json.dumps({"text": text, "calls": " ".join(f"{n}({a['id']})" for n, a in calls), "seen": str(seen)}))
