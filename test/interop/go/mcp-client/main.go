// The MCP client of ../../programs.ts, on the Go SDK.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func run(ctx context.Context, url string, saw map[string]any) error {
	watching, cancel := context.WithCancel(ctx)
	defer cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "interop", Version: "1.0.0"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"why": "stuck"}}, nil
		},
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { cancel() },
	})
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: url}
	if path.Base(url) == "sse" {
		transport = &mcp.SSEClientTransport{Endpoint: url}
	}
	version := map[string]string{"sse": "2024-11-05", "session": "2025-11-25"}[path.Base(url)]
	session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return err
	}
	defer session.Close()
	call := func(ctx context.Context, name string) string {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Meta: mcp.Meta{"progressToken": name}})
		if err != nil {
			return fmt.Sprint("error: ", err)
		}
		return result.Content[0].(*mcp.TextContent).Text
	}

	list, err := session.ListTools(ctx, nil)
	if err != nil {
		return err
	}
	saw["tools"] = len(list.Tools)
	call(watching, "watch_deploy")
	saw["progress"] = watching.Err() != nil
	saw["restart"] = call(ctx, "restart_deploy")
	saw["get"] = call(ctx, "get_deploy")
	prompt, err := session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "diagnose"})
	if err == nil {
		saw["prompt"] = prompt.Messages[0].Content.(*mcp.TextContent).Text
	}
	return err
}

func main() {
	for _, url := range os.Args[1:] {
		saw := map[string]any{}
		if err := run(context.Background(), url, saw); err != nil {
			saw["error"] = fmt.Sprint("error: ", err)
		}
		json.NewEncoder(os.Stdout).Encode(saw)
	}
}
