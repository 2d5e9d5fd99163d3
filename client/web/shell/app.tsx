import type { VNode } from "preact";
import { ErrorBoundary, LocationProvider, lazy, Route, Router } from "preact-iso";

const ReviewPage = lazy(async () => (await import("../review/index.tsx")).ReviewPage);
const ConfirmPage = lazy(async () => (await import("../review/index.tsx")).ConfirmPage);

export function App(): VNode {
  return (
    <LocationProvider>
      <ErrorBoundary>
        <Router>
          <Route path="/review/:id" component={ReviewPage} />
          <Route path="/confirm/:id" component={ConfirmPage} />
        </Router>
      </ErrorBoundary>
    </LocationProvider>
  );
}
