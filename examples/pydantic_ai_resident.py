"""A pydantic-ai agent as a resident. Its calls are capped, recorded and replayed, and a stop ends them.

nullspace run examples/reference_desk.yaml --plugin examples/pydantic_ai_resident.py --max-spend '$0.10'
"""

from openai import AsyncOpenAI
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from nullspace.residents import Continue, Done, Wait, runtime

SHELVES = {"Flatland": "B4", "Middlemarch": "C1"}
agent = Agent(instructions="You work at a library's desk. Answer in one sentence.", model_settings={"thinking": False})


@agent.tool_plain
def find_shelf(title: str) -> str:
    """Says where a book stands."""
    return SHELVES.get(title, "not in the catalogue")


@runtime("reference_desk", loop="asyncio")
class ReferenceDesk:
    async def decide(self, context):
        if not context.messages:
            return Wait(reason="nobody has asked anything")
        return Continue("\n".join(message.text for message in context.messages))

    async def execute_step(self, context, questions):
        client = AsyncOpenAI(http_client=context.http_client())
        model = OpenAIChatModel("gpt-6-luna", provider=OpenAIProvider(openai_client=client))
        result = await agent.run(questions, model=model)
        await context.guard.publish({"text": result.output})
        return Done(result.output)
