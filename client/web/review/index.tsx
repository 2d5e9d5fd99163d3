import "./styles/index.css";

export { ConfirmPage } from "./confirm/page.tsx";
export { ReviewPage } from "./page.tsx";
