import asyncio
import gc
import os
import re
import sys

import shop
from agent_at_work import CART, Agent, change, taught
from learned import edit, learned
from mcp import Client, StdioServerParameters


def served(repository, talk):
    """Runs `talk(call)` against the real command."""

    async def run():
        arguments = ["-m", "tacitly", "-C", str(repository.root), "mcp"]
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:

            async def call(tool, fails=False, **given):
                result = await client.call_tool(tool, given)
                assert bool(result.is_error) == fails, result
                return result.content[0].text

            call.tools = (await client.list_tools()).tools
            await talk(call)

    asyncio.run(run())


def test_briefs_follow_the_files_and_share_in_the_outcome(make_repository):
    project = taught(make_repository)

    async def talk(call):
        assert {tool.name for tool in call.tools} == {"brief", "work", "outcome", "check", "retrieve"}
        assert "checkout-rule" in await call("brief", target="checkout")
        assert "checkout-rule" in await call("brief", target="shop/cart.py:20")
        assert shop.ADD in await call("brief", fails=True, target="shop/cart.py::Kart.add")
        change(project.repository.root, "def checkout", "def pay")
        assert "checkout-rule" in await call("brief", target="pay")
        Agent(project).does("read", path=CART, first=8, last=8)
        assert (await call("outcome", result="fail")).count("1.00 -> 0.80") == 2
        assert "none changes" in await call("outcome", result="fail")

    served(project.repository, talk)


def test_a_change_is_checked(make_repository):
    repository = learned(make_repository)
    edit(repository, CART, "self.prices[fold(name)] = price", "self.prices[name] = price")

    async def talk(call):
        assert "breaks lesson fold" in await call("check")
        assert "nowhere" in await call("check", fails=True, base="nowhere")

    served(repository, talk)


def test_the_queue_is_worked_to_its_end(make_repository):
    project = taught(make_repository, rules={})

    async def talk(call):
        assert "waiting" in await call("work", action="start")
        while (prompt := await call("work")) != "No questions are left.":
            id = re.match(r"# Question (\w+)", prompt)[1]
            assert "not an answer" in await call("work", fails=True, action="answer", id=id, answer={"x": 1})
            await call("work", action="answer", id=id, answer=shop.answer_for(prompt))

    served(project.repository, talk)
    assert shop.LESSON["content"] in project.brief(shop.ADD).text


def test_a_damaged_index_is_built_again_and_a_link_loop_is_an_error(make_repository):
    repository = learned(make_repository)
    (repository.root / "loop.py").symlink_to("loop.py")
    gc.collect()  # closes this process's connections
    for name in ("graph.db", "lessons.db"):
        content = (file := repository.local_folder / name).read_bytes()
        file.write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))

    async def talk(call):
        assert "resets `_sum`" in await call("brief", target="Cart.add")
        assert "loop.py is not a file" in await call("brief", fails=True, target="loop.py")

    served(repository, talk)
