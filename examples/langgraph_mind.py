"""A LangGraph graph as a mind. Its calls are capped, recorded and replayed, and a stop ends them.

nullspace run examples/writers.yaml --plugin examples/langgraph_mind.py --max-spend '$0.10'
"""

from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime

import nullspace


async def draft(state: MessagesState, runtime: Runtime):
    return {"messages": [await runtime.context["model"].ainvoke(state["messages"])]}


async def shorten(state: MessagesState, runtime: Runtime):
    request = ("user", "Now say that in at most ten words.")
    return {"messages": [request, await runtime.context["model"].ainvoke([*state["messages"], request])]}


graph = StateGraph(MessagesState).add_sequence([draft, shorten]).add_edge(START, "draft").compile()


@nullspace.mind("writer", loop="asyncio")
async def writer(observation: nullspace.Observation):
    model = ChatOpenAI(model="gpt-6-luna", http_async_client=observation.http_client())
    heard = "\n".join(f"{message.sender}: {message.text}" for message in observation.messages)
    messages = [("system", f"You are {observation.name}. {observation.directive}"), ("user", heard or "Begin.")]
    state = await graph.ainvoke({"messages": messages}, context={"model": model})
    return nullspace.Speak(text=state["messages"][-1].text)
