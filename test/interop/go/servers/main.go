// The agent and the MCP server of ../../programs.ts, on the Go SDKs.
package main

import (
	"context"
	"encoding/json"
	"iter"
	"log"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	grpcv0 "github.com/a2aproject/a2a-go/v2/a2agrpc/v0"
	grpcv1 "github.com/a2aproject/a2a-go/v2/a2agrpc/v1"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"
)

const mcpPath = "/mcp/control-plane"

type fields = map[string]any

func emit(line fields) { json.NewEncoder(os.Stdout).Encode(line) }

type recorder struct {
	a2asrv.PassthroughCallInterceptor
}

func (recorder) Before(ctx context.Context, call *a2asrv.CallContext, _ *a2asrv.Request) (context.Context, any, error) {
	id, _ := call.ServiceParams().Get("x-request-id")
	emit(fields{"ran": strings.Replace(call.Method(), "Push", "PushNotification", 1), "request": strings.Join(id, "")})
	return ctx, nil, nil
}

func forecast(ctx context.Context, call *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		task := a2a.NewSubmittedTask(call, call.Message)
		task.Status.State = a2a.TaskStateWorking
		if !yield(task, nil) {
			return
		}
		if call.Message.Parts[0].Text() == "wait" {
			<-ctx.Done()
		} else if yield(a2a.NewArtifactEvent(call, a2a.NewTextPart("sunny")), nil) {
			yield(a2a.NewStatusUpdateEvent(call, a2a.TaskStateCompleted, nil), nil)
		}
	}
}

func serveWeather(grpcServer *grpc.Server) {
	handler := a2asrv.NewHandler(a2asrv.AgentExecutorFunc(forecast), a2asrv.WithCallInterceptors(recorder{}))
	grpcv1.NewHandler(handler).RegisterWith(grpcServer)
	grpcv0.NewHandler(handler).RegisterWith(grpcServer)
	current, older := a2asrv.NewJSONRPCHandler(handler), a2av0.NewJSONRPCHandler(handler)
	// JSON-RPC answers at every path that nothing else takes, which is the hardest case for a label.
	for _, path := range []string{"/a2a", "/a2a/"} {
		http.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("A2A-Version") == "1.0" {
				current.ServeHTTP(w, r)
			} else {
				older.ServeHTTP(w, r)
			}
		})
	}
	http.Handle("/a2a/rest/", http.StripPrefix("/a2a/rest", a2asrv.NewRESTHandler(handler)))
	http.Handle("/a2a/rest/v1/", http.StripPrefix("/a2a/rest", a2av0.NewRESTHandler(handler)))
	http.Handle("/a2a"+a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(&a2a.AgentCard{Name: "weather"}))
}

func record(ran, name string, extra *mcp.RequestExtra) {
	if extra != nil {
		emit(fields{"ran": ran, "name": name, "request": extra.Header.Get("x-request-id")})
	}
}

func text(value string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: value}}}
}

func controlPlane() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "control-plane", Version: "1.0.0"}, nil)
	tool := func(name string, run func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: fields{"type": "object"}},
			func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				record("tools/call", name, call.Extra)
				return run(ctx, call), nil
			})
	}
	for _, name := range []string{"get_deploy", "Get_Deploy", "shell", "é b"} {
		tool(name, func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult { return text("running") })
	}
	tool("restart_deploy", func(_ context.Context, call *mcp.CallToolRequest) *mcp.CallToolResult {
		if answer, ok := call.Params.InputResponses["why"].(*mcp.ElicitResult); ok {
			return text(answer.Content["why"].(string))
		}
		schema := fields{"type": "object", "properties": fields{"why": fields{"type": "string"}}}
		question := &mcp.ElicitParams{Message: "Why?", RequestedSchema: schema}
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"why": question}}
	})
	tool("watch_deploy", func(ctx context.Context, call *mcp.CallToolRequest) *mcp.CallToolResult {
		progress := &mcp.ProgressNotificationParams{ProgressToken: call.Params.GetProgressToken(), Progress: 1}
		call.Session.NotifyProgress(ctx, progress)
		<-ctx.Done()
		emit(fields{"msg": "cancelled"})
		return text("cancelled")
	})
	for _, name := range []string{"diagnose", "secret"} {
		server.AddPrompt(&mcp.Prompt{Name: name},
			func(_ context.Context, call *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
				record("prompts/get", name, call.Extra)
				message := &mcp.PromptMessage{Role: "user", Content: &mcp.TextContent{Text: "Why?"}}
				return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{message}}, nil
			})
	}
	return server
}

func listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	return listener
}

func main() {
	grpcServer := grpc.NewServer()
	serveWeather(grpcServer)
	server := controlPlane()
	get := func(*http.Request) *mcp.Server { return server }
	stateless := &mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true}
	http.Handle(mcpPath, mcp.NewStreamableHTTPHandler(get, stateless))
	http.Handle(mcpPath+"/session", mcp.NewStreamableHTTPHandler(get, nil))
	http.Handle(mcpPath+"/sse", mcp.NewSSEHandler(get, nil))

	web, rpc := listen(), listen()
	go grpcServer.Serve(rpc)
	origin := "http://" + web.Addr().String()
	emit(fields{"msg": "ready", "a2a": origin + "/a2a", "grpc": rpc.Addr().String(), "mcp": origin + mcpPath})
	log.Fatal(http.Serve(web, nil))
}
