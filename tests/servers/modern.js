// A server that speaks only revision 2026-07-28: on stdio, or on HTTP when given a port.
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

function build() {
  const server = new McpServer({ name: "modern", version: "1" }, { instructions: "Weigh first." });
  const definition = { description: "Weighs a crate.", inputSchema: z.object({ id: z.string() }) };
  server.registerTool("weigh", definition, () => ({ content: [] }));
  return server;
}

const only = { legacy: "reject" };
const port = process.argv[2];
if (port) {
  createServer(toNodeHandler(createMcpHandler(build, only))).listen(Number(port), "127.0.0.1");
} else {
  serveStdio(build, only);
}
