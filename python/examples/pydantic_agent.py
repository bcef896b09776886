"""A Pydantic AI agent whose refund waits for approval, and runs once although it is resumed twice."""

from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, DeferredToolResults, RunContext
from pydantic_ai.models.test import TestModel

from confirmgate import Gate, MemoryStore, Pending

gate = Gate({"tools": {"refund": "confirm"}}, MemoryStore())
agent = Agent(TestModel(), deps_type=str, output_type=[str, DeferredToolRequests])


def pause_or_tell(outcome):
    if isinstance(outcome, Pending):
        raise ApprovalRequired()
    return outcome.reason


@agent.tool
@gate.tool(context="run", options=lambda run: {"scope": run.deps, "call_id": run.tool_call_id}, otherwise=pause_or_tell)
def refund(run: RunContext[str], amount: int = 30) -> str:
    return f"Refunded {amount}"


paused = agent.run_sync("Refund my order", deps="chat-7")
yes = DeferredToolResults(approvals={call.tool_call_id: True for call in paused.output.approvals})


def resume():
    return agent.run_sync(message_history=paused.all_messages(), deferred_tool_results=yes, deps="chat-7").output


print(type(resume()).__name__)  # prints: DeferredToolRequests
for request in gate.pending():
    gate.approve(request.id, by="lee", digest=request.digest)
print(resume())  # prints: {"refund":"Refunded 30"}
print(resume())  # prints: {"refund":"Not run again: this action already ran.
