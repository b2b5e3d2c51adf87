// The A2A client of ../../programs.ts, on the Go SDK.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	grpcv0 "github.com/a2aproject/a2a-go/v2/a2agrpc/v0"
	grpcv1 "github.com/a2aproject/a2a-go/v2/a2agrpc/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// must ends the run, which reports the error.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func say(text string) *a2a.SendMessageRequest {
	return &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(text))}
}

// follow gives the first event of a stream, and a function that waits for its last state.
func follow(events iter.Seq2[a2a.Event, error]) (*a2a.Task, func() a2a.TaskState) {
	next, _ := iter.Pull2(events)
	first, err, _ := next()
	return must(first, err).(*a2a.Task), func() (state a2a.TaskState) {
		for event, err, more := next(); more; event, err, more = next() {
			switch event := must(event, err).(type) {
			case *a2a.Task:
				state = event.Status.State
			case *a2a.TaskStatusUpdateEvent:
				state = event.Status.State
			}
		}
		return state
	}
}

func run(ctx context.Context, url string) {
	saw := map[string]any{}
	defer func() {
		if err := recover(); err != nil {
			saw["error"] = fmt.Sprint("error: ", err)
		}
		json.NewEncoder(os.Stdout).Encode(saw)
	}()
	plaintext := grpc.WithTransportCredentials(insecure.NewCredentials())
	client := must(a2aclient.NewFromCard(ctx, must(agentcard.DefaultResolver.Resolve(ctx, url)),
		grpcv1.WithGRPCTransport(plaintext), grpcv0.WithGRPCTransport(plaintext),
		a2av0.WithJSONRPCTransport(a2av0.JSONRPCTransportConfig{}), a2av0.WithRESTTransport(a2av0.RESTTransportConfig{})))
	saw["send"] = must(client.SendMessage(ctx, say("Weather in Oslo?"))).(*a2a.Task).Artifacts[0].Parts[0].Text()
	task, streamEnd := follow(client.SendStreamingMessage(ctx, say("wait")))
	saw["stream"] = task.Status.State
	saw["get"] = must(client.GetTask(ctx, &a2a.GetTaskRequest{ID: task.ID})).Status.State
	subscribed, subscribeEnd := follow(client.SubscribeToTask(ctx, &a2a.SubscribeToTaskRequest{ID: task.ID}))
	saw["subscribe"] = subscribed.Status.State
	saw["cancel"] = must(client.CancelTask(ctx, &a2a.CancelTaskRequest{ID: task.ID})).Status.State
	saw["streamEnd"] = streamEnd()
	saw["subscribeEnd"] = subscribeEnd()
}

func main() {
	for _, url := range os.Args[1:] {
		run(context.Background(), url)
	}
}
