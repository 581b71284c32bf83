"""The catalog as MCP resources, and the prompts about a dataset."""

import asyncio
import logging
from concurrent.futures import Executor
from typing import Annotated

from fastmcp import FastMCP
from fastmcp.exceptions import FastMCPError, PromptError, ResourceError

from pandas_mcp_core.tools import briefings
from pandas_mcp_core.tools.catalog import list_datasets
from pandas_mcp_core.tools.definition import Tool
from pandas_mcp_core.tools.reply import Reply
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call


def with_datasets(server: FastMCP, workspace: Workspace, threads: Executor) -> FastMCP:
    async def run(tool: Tool, failure: type[FastMCPError], **arguments: str) -> Reply:
        call = Call()
        try:
            reply = await asyncio.wrap_future(threads.submit(tool.run, workspace, call, arguments))
        except BaseException:
            call.cancel()
            raise
        if reply.failed:
            # The call has been logged already.
            raise failure(reply.data["message"], log_level=logging.DEBUG)
        return reply

    @server.resource("dataset://catalog", title="Datasets", mime_type="application/json")
    async def catalog() -> str:
        """The datasets with their row counts and columns: the first page of list_datasets."""
        return (await run(list_datasets, ResourceError)).text

    schema = briefings.dataset_schema

    @server.resource(
        "dataset://{name}/schema", title=schema.title, description=schema.description, mime_type="application/json"
    )
    async def dataset_schema(name: str) -> str:
        return (await run(schema, ResourceError, name=name)).text

    explore, check = briefings.exploratory_analysis, briefings.data_quality_report

    @server.prompt(title=explore.title, description=explore.description)
    async def exploratory_analysis(
        dataset: briefings.DatasetName, goal: Annotated[str, "What you want to find out."] = ""
    ) -> str:
        return str((await run(explore, PromptError, dataset=dataset, goal=goal)).data["text"])

    @server.prompt(title=check.title, description=check.description)
    async def data_quality_report(dataset: briefings.DatasetName) -> str:
        return str((await run(check, PromptError, dataset=dataset)).data["text"])

    return server
